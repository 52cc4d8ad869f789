package inspect

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/shellquote"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/observe"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

// Status follows each app's value from the source to its pods. Its requests do not grow with the number of deployed apps.
// With a positive wait.Timeout, it then watches all tenants until they are rolled out, one fails, or the timeout expires.
func (i *Inspector) Status(ctx context.Context, tenants []config.Tenant, policy plan.Policy, wait WaitOptions) ([]Result, error) {
	policy.Inspect = true
	start := i.Observer.Now()
	readers := make(map[string]*statusReader, len(tenants))
	for _, tenant := range tenants {
		readers[tenant.Name] = &statusReader{inspector: i, tenant: tenant, start: start, applicationNames: map[string]string{}}
	}
	results, err := i.inspectAll(ctx, "observed", tenants, policy, func(request observe.Request, result *Result) error {
		return readers[request.Tenant.Name].readAll(ctx, request, result)
	})
	if err == nil && wait.Timeout > 0 {
		waitForAll(ctx, start.Add(wait.Timeout), readers, results, wait.ReportWaiting)
	}
	for index, result := range results {
		for _, app := range result.Details.Status {
			results[index].Warnings = append(results[index].Warnings, app.Warnings...)
		}
	}
	return results, err
}

// statusReader reads and evaluates one tenant's status.
type statusReader struct {
	inspector *Inspector
	tenant    config.Tenant
	policy    plan.Policy
	start     time.Time
	client    *cluster.Client

	// input has everything but the objects, which are in listings.
	input    status.Input
	listings []cluster.Listing
	// values are the apps' desired values, which are redacted from Argo CD's messages.
	values map[string]document.Value
	// applicationNames has the Argo CD Application of each app for which the delivery was asked.
	applicationNames map[string]string
}

func (r *statusReader) readAll(ctx context.Context, request observe.Request, result *Result) (err error) {
	if r.client, err = r.inspector.Observer.Clusters.GetClient(r.tenant.Context); err != nil {
		return err
	}
	r.policy = request.Policy
	var snapshot *observe.Snapshot
	var customListings []cluster.Listing
	err = parallel.Do(func() (err error) {
		snapshot, err = r.readInput(ctx, request)
		result.copySnapshot(snapshot)
		return err
	}, func() error {
		r.listings = r.client.ListKinds(ctx, r.tenant.Namespace, append(workloadstate.ListWorkloadKinds(), workloadstate.KindPod, workloadstate.KindJob))
		return nil
	}, func() error {
		customListings = r.client.ListCustomWorkloads(ctx, r.tenant.Namespace, slices.Concat(naming.ListBuiltinWorkloadKinds(), r.tenant.WorkloadKinds))
		return nil
	})
	if err != nil {
		return err
	}
	r.listings = append(r.listings, customListings...)
	r.readApplications(ctx, snapshot.Bindings)
	return r.evaluate(result)
}

// readInput reads the source, the Secrets and the deliveries. It leaves r unchanged on an error.
func (r *statusReader) readInput(ctx context.Context, request observe.Request) (*observe.Snapshot, error) {
	snapshot, err := r.inspector.Observer.Observe(ctx, request)
	if err != nil {
		return snapshot, err
	}
	computed, err := plan.Compute(&snapshot.Input)
	if err != nil {
		return snapshot, err
	}
	r.values = snapshot.Input.Desired.Values
	r.input = status.Input{
		Tenant: r.tenant.Name, Names: r.tenant.Names, SourceInvalid: snapshot.Findings.Err() != nil, KubectlFlags: formatKubectlFlags(r.tenant),
		FormatCommand: func(command string) string { return r.policy.FormatCommand(command, r.tenant.Name) },
	}
	for _, change := range computed.Secrets {
		r.input.Apps = append(r.input.Apps, newAppInput(snapshot, change))
	}
	return snapshot, nil
}

// newAppInput compares the later conditions with the Secret that holds the desired value or, if none does, with the current one.
func newAppInput(snapshot *observe.Snapshot, change plan.SecretChange) status.AppInput {
	in := &snapshot.Input
	app := status.AppInput{Name: change.App, Injection: change.Injection, Secret: in.Secrets.Get(change.Injection.Secret), HoldDescription: describeHolds(in.Subject.Holds, change.App)}
	current := in.Secrets.GetCurrent(change.App)
	switch {
	case change.Terminating:
		app.SecretState = status.SecretTerminating
	case change.SecretIsCurrent || change.Action == plan.ActionNoConfig:
	case change.Reason == plan.ReasonDriftCorrection:
		app.SecretState = status.SecretModified
	case current == nil || change.Action == plan.ActionCreate && !change.ReplacesSecret:
		app.SecretState = status.SecretMissing
	default:
		if app.SecretState, app.Secret = status.SecretOutdated, current; current.RecordedHash != "" {
			app.Injection.Secret, app.Injection.Hash = current.Name, current.RecordedHash
		}
	}
	for _, binding := range snapshot.Bindings {
		app.Delivery = binding.Target.GetStatus(change.App, app.Injection, app.Delivery)
	}
	return app
}

func describeHolds(holds []plan.Hold, app string) string {
	var descriptions []string
	for _, hold := range holds {
		switch {
		case hold.Apps != nil && !slices.Contains(hold.Apps, app):
		case hold.Source == "":
			descriptions = append(descriptions, "a rollback holds the app at an earlier value")
		default:
			descriptions = append(descriptions, "a rollback holds "+hold.Source+" at version "+source.ShortenVersion(hold.Version))
		}
	}
	return strings.Join(descriptions, "; ")
}

func formatKubectlFlags(tenant config.Tenant) string {
	if tenant.Context == "" {
		return "-n " + tenant.Namespace
	}
	return "-n " + tenant.Namespace + " --context " + shellquote.Quote(tenant.Context)
}

// buildInput marks the conditions that depend on a failed list as unknown, and returns that list's error.
func (r *statusReader) buildInput() (in status.Input, err error) {
	in = r.input
	for _, listing := range r.listings {
		in.Objects = append(in.Objects, listing.Objects...)
		if err = cmp.Or(err, listing.Err); listing.Err != nil {
			in.PodsListFailed = true
			in.WorkloadsListFailed = in.WorkloadsListFailed || listing.Kind != workloadstate.KindPod
		}
		if listing.Forbidden {
			in.ForbiddenKinds = append(in.ForbiddenKinds, listing.Kind)
		}
	}
	return in, err
}

func (r *statusReader) evaluate(result *Result) error {
	in, err := r.buildInput()
	result.Details.Status = status.Evaluate(in)
	return err
}
