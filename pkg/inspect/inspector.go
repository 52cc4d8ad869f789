// Package inspect implements the read-only operations: status, validate, explain, history and render.
// It reads through package pipeline, and cannot write.
package inspect

import (
	"cmp"
	"context"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/observe"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/pipeline"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/resolve"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
)

// Inspector has no mutable state, and is safe for concurrent use.
type Inspector struct {
	Observer *observe.Observer
	// Deliveries must be in a mode that only reads.
	Deliveries []delivery.Delivery
	// Parallelism is the number of tenants that are read concurrently.
	Parallelism int
	// ReportProgress is called, from one goroutine at a time, whenever a tenant has been read.
	ReportProgress func(stage string, doneCount, totalCount int)
}

// Result is what an operation found about one tenant. It contains no secret value.
type Result struct {
	Subject  plan.Subject
	Details  Details
	Warnings []string
	Err      error

	knownApps []string
}

// Details has the fields of the operation that produced it.
type Details struct {
	Status []status.App `json:"status,omitempty"`
	Key    []KeyStatus  `json:"key,omitempty"`
	// LacksKey reports that no app has the key, in its sources or in a pod.
	LacksKey  bool               `json:"lacksKey,omitzero"`
	Findings  document.Findings  `json:"findings,omitempty"`
	Settings  []document.Setting `json:"settings,omitempty"`
	Revisions []Revision         `json:"revisions,omitempty"`
	Versions  []Version          `json:"versions,omitempty"`
	// OlderVersionCount is the number of versions after the requested page.
	OlderVersionCount int `json:"olderVersions,omitempty"`
}

// inspectFunc reads one tenant, and fills in result.
type inspectFunc func(request observe.Request, result *Result) error

// inspectAll calls inspect for each tenant concurrently. The returned error is that of all tenants; each Result has its
// own.
func (i *Inspector) inspectAll(
	ctx context.Context,
	stage string,
	tenants []config.Tenant,
	op operation.Operation,
	inspect inspectFunc,
) ([]Result, error) {
	sessions, err := observe.OpenSessions(ctx, i.Deliveries, tenants, op)
	if err != nil {
		return nil, err
	}
	defer observe.CloseSessions(sessions)
	loader, results := i.Observer.NewLoader(), make([]Result, len(tenants))
	for index, tenant := range tenants {
		results[index].Subject = plan.Subject{Tenant: tenant.Name, Context: tenant.Context, Namespace: tenant.Namespace}
	}
	reportProgress := func(doneCount, totalCount int) { i.ReportProgress(stage, doneCount, totalCount) }
	work := func(index int, tenant config.Tenant) error {
		request := observe.Request{Tenant: tenant, Operation: op, Sessions: sessions, Loader: loader}
		return inspect(request, &results[index])
	}
	errs := parallel.EachWithProgress(ctx, i.Parallelism, tenants, reportProgress, work)
	var knownApps []string
	anySucceeded := false
	for index, err := range errs {
		results[index].Err = err
		knownApps = append(knownApps, results[index].knownApps...)
		anySucceeded = anySucceeded || err == nil
	}
	if !anySucceeded {
		return results, nil
	}
	return results, op.ValidateOnly(knownApps)
}

// start reads the tenant and its sources, and describes them in result.
func (i *Inspector) start(ctx context.Context, request observe.Request, result *Result) (*pipeline.Run, error) {
	run, err := pipeline.Start(ctx, i.Observer, request)
	tiers := run.Snapshot.Details.Tiers
	result.Subject = plan.NewSubject(
		run.Snapshot, request.Operation, resolve.Resolution{Tiers: tiers, ActiveHolds: run.Snapshot.State.Holds},
	)
	result.knownApps = plan.ListKnownApps(run.Snapshot)
	return run, cmp.Or(err, tiers.Err())
}

// decide is start, followed by the plan of the request's operation.
func (i *Inspector) decide(
	ctx context.Context,
	request observe.Request,
	result *Result,
) (*pipeline.Run, pipeline.Decision, error) {
	run, err := i.start(ctx, request, result)
	if err != nil {
		return run, pipeline.Decision{}, err
	}
	decision, err := run.Decide(ctx, nil)
	result.Subject, result.Warnings = decision.Plan.Subject, decision.Plan.Warnings
	result.knownApps = plan.ListKnownApps(run.Snapshot)
	return run, decision, err
}
