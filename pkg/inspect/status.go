package inspect

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/observe"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/pipeline"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
	"github.com/tiersecret/kubectl-tiersecret/pkg/verify"
)

// Status follows each app's value from the source to its pods. Its requests do not grow with the number of deployed
// apps. With a positive wait.Timeout, it then watches all tenants until they are rolled out, one fails, or the timeout
// expires.
func (i *Inspector) Status(
	ctx context.Context,
	tenants []config.Tenant,
	op operation.Operation,
	wait WaitOptions,
) ([]Result, error) {
	start := i.Observer.Now()
	readers := make(map[string]*statusReader, len(tenants))
	for _, tenant := range tenants {
		readers[tenant.Name] = &statusReader{
			inspector:        i,
			tenant:           tenant,
			start:            start,
			applicationNames: map[string]string{},
		}
	}
	results, err := i.inspectAll(ctx, "observed", tenants, op, func(request observe.Request, result *Result) error {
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
	operation operation.Operation
	start     time.Time
	client    *cluster.Client

	// input has everything but the objects, which are in listings.
	input    status.Input
	listings []cluster.Listing
	// values are the apps' desired values, which are redacted from Argo CD's messages.
	values map[string]document.Value
	// applicationNames has the Argo CD Application of each app for which the delivery was asked.
	applicationNames map[string]string
	// awaited has each app's injection at the start of a wait. It is nil before that.
	awaited state.Injections
}

func (r *statusReader) readAll(ctx context.Context, request observe.Request, result *Result) (err error) {
	if r.client, err = r.inspector.Observer.Clusters.GetClient(r.tenant.Context); err != nil {
		return err
	}
	r.operation = request.Operation
	var run *pipeline.Run
	err = parallel.Do(func() (err error) {
		run, err = r.readInput(ctx, request, result)
		return err
	}, func() error {
		r.listings = r.client.ListWorkloadsAndPods(ctx, r.tenant.Namespace, r.tenant.WorkloadKinds)
		return nil
	})
	if err != nil {
		return err
	}
	r.selectAwaited(run, result)
	r.readApplications(ctx, run.Connection.Bindings)
	result.Details.Status, err = r.evaluate()
	return err
}

func (r *statusReader) newRequest(sessions []delivery.Session) observe.Request {
	return observe.Request{
		Tenant:    r.tenant,
		Operation: r.operation,
		Sessions:  sessions,
		Loader:    r.inspector.Observer.NewLoader(),
	}
}

// readInput reads the source, the Secrets and the deliveries. It leaves r unchanged on an error.
func (r *statusReader) readInput(ctx context.Context, request observe.Request, result *Result) (*pipeline.Run, error) {
	run, decision, err := r.inspector.decide(ctx, request, result)
	if err != nil {
		return run, err
	}
	r.values = decision.Resolution.Values
	r.input = status.Input{
		Tenant:        r.tenant.Name,
		Names:         r.tenant.Names,
		SourceInvalid: decision.Resolution.Findings.Err() != nil,
		KubectlFlags:  r.tenant.FormatKubectlFlags(),
		FormatCommand: func(command string) string { return r.operation.FormatCommand(command, r.tenant.Name) },
	}
	specs := slices.Clone(decision.Draft.Specs)
	for index, change := range decision.Plan.Secrets {
		app := newAppInput(run.Snapshot.Secrets, change)
		app.HoldDescription = describeHolds(decision.Plan.Subject.Holds, change.App)
		app.CanRollBack = canRollBack(run.Snapshot.State.Revisions, app)
		specs[index].Secret, specs[index].Hash = app.Injection.Secret, app.Injection.Hash
		r.input.Apps = append(r.input.Apps, app)
	}
	statuses := make([]status.Delivery, len(specs))
	for _, binding := range run.Connection.Bindings {
		statuses = binding.Observation.GetStatus(specs, statuses)
	}
	for index, delivered := range statuses {
		r.input.Apps[index].Delivery = delivered
	}
	return run, nil
}

// newAppInput compares the later conditions with the Secret that holds the desired value or, if none does, with the
// current one.
func newAppInput(secrets snapshot.Inventory, change plan.SecretChange) status.AppInput {
	app := status.AppInput{Name: change.App, Injection: change.Injection, Secret: secrets.Get(change.Injection.Secret)}
	current := secrets.GetCurrent(change.App)
	switch {
	case change.Terminating:
		app.SecretState = status.SecretTerminating
	case change.SecretIsCurrent || change.Action == plan.ActionNoConfig:
	case change.Reason == plan.ReasonDriftCorrection:
		app.SecretState = status.SecretModified
	case current == nil || change.Action == plan.ActionCreate && !change.ReplacesSecret:
		app.SecretState = status.SecretMissing
	default:
		app.SecretState, app.Secret = status.SecretOutdated, current
		if current.RecordedHash != "" {
			app.Injection.Secret, app.Injection.Hash = current.Name, current.RecordedHash
		}
	}
	return app
}

// canRollBack reports whether the latest change is an edit that gave the app its value.
func canRollBack(revisions state.Revisions, app status.AppInput) bool {
	latest := revisions.GetLatest()
	parent, _ := revisions.Find(latest.Parent)
	isChanged := latest.Apps[app.Name] == app.Injection && parent.Apps[app.Name] != app.Injection
	return latest.IsReversible() && !latest.IsRotation() && parent.HasApp(app.Name) && isChanged
}

func describeHolds(holds []plan.Hold, app string) string {
	var descriptions []string
	for _, hold := range holds {
		if hold.Apps == nil || slices.Contains(hold.Apps, app) {
			descriptions = append(descriptions, hold.Describe()+" is held")
		}
	}
	return strings.Join(descriptions, "; ")
}

func (r *statusReader) evaluate() ([]status.App, error) {
	in := r.input
	in.Now = r.inspector.Observer.Now()
	err := verify.AddListings(&in, r.listings)
	return status.Evaluate(in), err
}
