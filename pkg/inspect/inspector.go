// Package inspect implements the read-only operations: status, validate, explain, history and render.
// It reads through package observe, and cannot write.
package inspect

import (
	"context"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/observe"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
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
	Status    []status.App       `json:"status,omitempty"`
	Key       []KeyStatus        `json:"key,omitempty"`
	Findings  document.Findings  `json:"findings,omitempty"`
	Settings  []document.Setting `json:"settings,omitempty"`
	Revisions []Revision         `json:"revisions,omitempty"`
	Versions  []Version          `json:"versions,omitempty"`
	// OlderVersionCount is the number of versions after the requested page.
	OlderVersionCount int `json:"olderVersions,omitempty"`
}

// inspectFunc reads one tenant, and fills in result.
type inspectFunc func(request observe.Request, result *Result) error

// inspectAll calls inspect for each tenant concurrently. The returned error is that of all tenants; each Result has its own.
func (i *Inspector) inspectAll(ctx context.Context, stage string, tenants []config.Tenant, policy plan.Policy, inspect inspectFunc) ([]Result, error) {
	policy.Preview = true
	sessions, err := observe.OpenSessions(ctx, i.Deliveries, tenants, policy)
	if err != nil {
		return nil, err
	}
	defer observe.CloseSessions(sessions)
	loader, results, indexes := i.Observer.NewLoader(), make([]Result, len(tenants)), make([]int, len(tenants))
	for index, tenant := range tenants {
		results[index].Subject, indexes[index] = plan.Subject{Tenant: tenant.Name, Context: tenant.Context, Namespace: tenant.Namespace}, index
	}
	reportProgress := func(doneCount, totalCount int) { i.ReportProgress(stage, doneCount, totalCount) }
	errs := parallel.EachWithProgress(ctx, i.Parallelism, indexes, reportProgress, func(index int) error {
		return inspect(observe.Request{Tenant: tenants[index], Policy: policy, Sessions: sessions, Loader: loader}, &results[index])
	})
	var knownApps []string
	anySucceeded := false
	for index, err := range errs {
		results[index].Err, knownApps, anySucceeded = err, append(knownApps, results[index].knownApps...), anySucceeded || err == nil
	}
	if !anySucceeded {
		return results, nil
	}
	return results, policy.ValidateOnly(knownApps)
}

// copySnapshot takes what every operation reports from a snapshot, which may be incomplete.
func (r *Result) copySnapshot(snapshot *observe.Snapshot) {
	r.Subject, r.Warnings, r.knownApps = snapshot.Input.Subject, snapshot.Input.Warnings, snapshot.Input.ListKnownApps()
}
