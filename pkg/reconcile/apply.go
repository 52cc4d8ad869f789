package reconcile

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

// execution is the progress of applying one tenant's plan.
type execution struct {
	*TenantPlan

	request Request
	cluster Cluster
	log     plan.Log
	// err ends the execution. writeErr does not: it only blocks the delivery of blockedApps, and pruning.
	err, writeErr error
	blockedApps   map[string]bool

	// mustVerify reports that the execution has acted, or is about to, since the source versions were last read.
	mustVerify bool
	// statePrecondition is that of the next write of the state, and isStateFinal reports that none is needed.
	statePrecondition secret.Precondition
	isStateFinal      bool
	// deletions are the orphans that nothing referred to when the references were read.
	deletions   []plan.Orphan
	overwritten map[string]payload.Payload
}

// Apply executes the plans, and returns each tenant's attempt at its index in batch.Tenants. A tenant that fails stops
// no other.
//
// Runs can overlap without a lock. Every write is conditional on what the plan read, and the source versions are read
// again after each stage that acted: if an older run finished last without that, the tenant would stay on the older
// version.
func (r *Reconciler) Apply(ctx context.Context, batch *Batch) []Attempt {
	executions := make([]*execution, len(batch.Tenants))
	for index, tenant := range batch.Tenants {
		executions[index] = r.newExecution(tenant, batch.request)
	}
	r.verifyVersions(ctx, executions)
	r.runStage(ctx, "applied", executions, (*execution).writeSecretsAndState)
	r.verifyVersions(ctx, executions)
	for _, session := range batch.sessions {
		deliver(ctx, session, executions)
	}
	r.runStage(ctx, "", executions, (*execution).completeRevision)
	if batch.request.Operation.Kind.Prunes() { // last, because the deliveries are what frees an orphan
		r.runStage(
			ctx,
			"",
			executions,
			func(e *execution, ctx context.Context) error { return e.selectDeletions(ctx, r.Planner) },
		)
		r.verifyVersions(ctx, executions)
		r.runStage(ctx, "pruned", executions, (*execution).prune)
	}
	r.verifyVersions(ctx, executions)

	attempts := make([]Attempt, len(executions))
	for index, e := range executions {
		attempts[index] = e.newAttempt()
	}
	return attempts
}

// newExecution keeps an app that one delivery has rejected from the others too, because its Secret is not written.
func (r *Reconciler) newExecution(tenant *TenantPlan, request Request) *execution {
	e := &execution{TenantPlan: tenant, request: request, err: tenant.Err, blockedApps: map[string]bool{}}
	e.mustVerify = tenant.Plan.MayOverwriteNewerVersion && request.Operation.Kind.WritesSecrets()
	if e.err == nil && !request.Operation.Offline {
		e.cluster, e.err = r.GetCluster(tenant.Tenant.Context)
	}
	if request.Operation.Verification != operation.VerificationNone {
		e.overwritten = tenant.Payloads.ListOverwritten()
	}
	for _, planned := range tenant.Plan.Deliveries {
		for app := range planned.RejectedApps {
			e.blockedApps[app] = true
		}
	}
	return e
}

func (e *execution) newAttempt() Attempt {
	hasFailed := e.writeErr != nil || e.err != nil && e.Err == nil
	return Attempt{
		Plan:        e.Plan,
		Events:      e.log.ListEvents(),
		Err:         errors.Join(e.Rejection, e.writeErr, e.err),
		IsRejected:  e.IsRejected && !hasFailed,
		Overwritten: e.overwritten,
	}
}

// runStage runs step for each execution that has not failed.
func (r *Reconciler) runStage(
	ctx context.Context,
	name string,
	executions []*execution,
	step func(*execution, context.Context) error,
) {
	active := slices.DeleteFunc(slices.Clone(executions), func(e *execution) bool { return e.err != nil })
	work := func(_ int, e *execution) error { return step(e, ctx) }
	for index, err := range parallel.EachWithProgress(ctx, r.Parallelism, active, r.newProgress(name), work) {
		active[index].err = err
	}
}

func (r *Reconciler) verifyVersions(ctx context.Context, executions []*execution) {
	reader := r.NewVersionReader()
	r.runStage(ctx, "", executions, func(e *execution, ctx context.Context) error {
		if !e.mustVerify || len(e.Plan.ExpectedVersions) == 0 || e.isDryRun() {
			return nil
		}
		refs := slices.SortedFunc(
			maps.Keys(e.Plan.ExpectedVersions),
			func(a, b source.Ref) int { return cmp.Compare(a.Name, b.Name) },
		)
		versions, err := reader.ReadVersionIDs(ctx, e.Tenant, refs)
		if err != nil {
			return err
		}
		for index, ref := range refs {
			if expected := e.Plan.ExpectedVersions[ref]; versions[index] != expected {
				return usererror.New("source %s %w, from version %q to %q", ref, ErrSourceVersionChanged, expected, versions[index]).
					Hint("the retry limit (%d attempts) is reached; rerun after the updates to %s have finished", maxAttempts, ref)
			}
		}
		e.mustVerify = false
		return nil
	})
}

// deliver applies one delivery's changes for all tenants as a batch.
func deliver(ctx context.Context, session delivery.Session, executions []*execution) {
	var jobs []delivery.Job
	var owners []*execution
	for _, e := range executions {
		for index, ownSession := range e.Sessions {
			if e.err != nil || ownSession != session || e.isDryRun() || !e.Plan.Deliveries[index].HasChanges() {
				continue
			}
			e.err = ctx.Err()
			if e.err == nil {
				jobs, owners = append(jobs, e.newJob(index)), append(owners, e)
			}
		}
	}
	if len(jobs) == 0 {
		return
	}
	for index, err := range session.Apply(ctx, jobs) {
		owners[index].err = err
		owners[index].mustVerify = owners[index].mustVerify || jobs[index].Plan.Deploys
	}
}

func (e *execution) newJob(sessionIndex int) delivery.Job {
	return delivery.Job{
		Tenant:      e.Tenant,
		Subject:     e.Plan.Subject,
		Revision:    e.Plan.Latest,
		Plan:        e.Plan.Deliveries[sessionIndex],
		BlockedApps: e.blockedApps,
		Log:         &e.log,
	}
}

// record logs the outcome of a write to the cluster, and returns err.
func (e *execution) record(change plan.ChangeID, err error) error {
	outcome := delivery.ClassifyWrite(err)
	switch {
	case !e.isDryRun():
	case err == nil:
		outcome = plan.OutcomePlanned
	case outcome == plan.OutcomeUnknown:
		outcome = plan.OutcomeFailed
	}
	e.log.Record(change, outcome)
	return err
}

// sendsWrites is false for a client-side dry run.
func (e *execution) sendsWrites() bool { return e.request.Operation.Mode != operation.ModeDryRun }

func (e *execution) isDryRun() bool { return e.request.Operation.Mode.IsDryRun() }
