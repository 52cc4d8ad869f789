package reconcile

import (
	"context"
	"errors"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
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
	deletions []plan.Orphan
}

// Apply executes the plans, and returns each tenant's attempt at its index in batch.Tenants. A tenant that fails stops no other.
//
// Runs can overlap without a lock. Every write is conditional on what the plan read, and the source versions are read
// again after each stage that acted: if an older run finished last without that, the tenant would stay on the older version.
func (r *Reconciler) Apply(ctx context.Context, batch *Batch) []Attempt {
	executions := make([]*execution, len(batch.Tenants))
	for index, tenant := range batch.Tenants {
		e := &execution{TenantPlan: tenant, request: batch.request, err: tenant.Err, blockedApps: map[string]bool{}}
		if e.mustVerify = tenant.Plan.MayOverwriteNewerVersion && batch.request.Policy.WriteSecrets; e.err == nil && !batch.request.Policy.Offline {
			e.cluster, e.err = r.GetCluster(tenant.Tenant.Context)
		}
		e.blockRejectedApps()
		executions[index] = e
	}

	r.verifyVersions(ctx, executions)
	r.runStage(ctx, "applied", executions, (*execution).writeSecretsAndState)
	r.verifyVersions(ctx, executions)
	for _, session := range batch.sessions {
		deliver(ctx, session, executions)
	}
	r.runStage(ctx, "", executions, (*execution).completeRevision)
	if batch.request.Policy.Prune { // last, because the deliveries are what frees an orphan
		r.runStage(ctx, "", executions, func(e *execution, ctx context.Context) error { return e.selectDeletions(ctx, r.Observer) })
		r.verifyVersions(ctx, executions)
		r.runStage(ctx, "pruned", executions, (*execution).prune)
	}
	r.verifyVersions(ctx, executions)

	attempts := make([]Attempt, len(executions))
	for index, e := range executions {
		attempts[index] = Attempt{Plan: e.Plan, Events: e.log.ListEvents(), Err: errors.Join(e.writeErr, e.err)}
	}
	return attempts
}

// runStage runs step for each execution that has not failed.
func (r *Reconciler) runStage(ctx context.Context, name string, executions []*execution, step func(*execution, context.Context) error) {
	active := slices.DeleteFunc(slices.Clone(executions), func(e *execution) bool { return e.err != nil })
	for index, err := range parallel.EachWithProgress(ctx, r.Parallelism, active, r.newProgress(name), func(e *execution) error { return step(e, ctx) }) {
		active[index].err = err
	}
}

func (r *Reconciler) verifyVersions(ctx context.Context, executions []*execution) {
	reader := r.NewVersionReader()
	r.runStage(ctx, "", executions, func(e *execution, ctx context.Context) error {
		if !e.mustVerify || e.Plan.ExpectedVersions == nil || e.request.Policy.DryRun {
			return nil
		}
		versions, err := reader.ReadVersionIDs(ctx, e.Tenant)
		if err != nil {
			return err
		}
		for index, version := range versions {
			if expected := e.Plan.ExpectedVersions[index]; version != expected {
				ref := e.Tenant.Tiers[index].Ref
				return usererror.New("source %s %w, from version %q to %q", ref, ErrSourceVersionChanged, expected, version).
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
		for index, binding := range e.bindings {
			if e.err != nil || binding.Session != session || e.request.Policy.DryRun || !e.Plan.Deliveries[index].HasChanges() {
				continue
			}
			if e.err = ctx.Err(); e.err == nil {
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

func (e *execution) newJob(bindingIndex int) delivery.Job {
	return delivery.Job{Target: e.bindings[bindingIndex].Target, Subject: e.Plan.Subject, Plan: e.Plan.Deliveries[bindingIndex], BlockedApps: e.blockedApps, Log: &e.log}
}

// record logs the outcome of a write to the cluster, and returns err.
func (e *execution) record(change plan.ChangeID, err error) error {
	outcome := delivery.ClassifyWrite(err)
	switch {
	case !e.request.Policy.DryRun:
	case err == nil:
		outcome = plan.OutcomePlanned
	case outcome == plan.OutcomeUnknown:
		outcome = plan.OutcomeFailed
	}
	e.log.Record(change, outcome)
	return err
}

// sendsWrites is false for a client-side dry run.
func (e *execution) sendsWrites() bool { return !e.request.Policy.DryRun || e.request.ServerDryRun }
