package inspect

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/observe"
	"github.com/tiersecret/kubectl-tiersecret/pkg/pipeline"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
	"github.com/tiersecret/kubectl-tiersecret/pkg/verify"
)

// WaitOptions make Status wait. The zero value does not.
type WaitOptions struct {
	Timeout time.Duration
	// ReportWaiting receives a tenant's apps while they are watched. It is called concurrently.
	ReportWaiting func(tenant string, apps verify.Result)
}

func waitForAll(
	ctx context.Context,
	deadline time.Time,
	readers map[string]*statusReader,
	results []Result,
	report func(string, verify.Result),
) {
	errs := parallel.Each(len(results), results, func(index int, result Result) error {
		if result.Err != nil {
			return result.Err
		}
		return readers[result.Subject.Tenant].wait(ctx, deadline, &results[index], report)
	})
	for index, err := range errs {
		results[index].Err = err
	}
}

// isWorthWaiting reports whether an app is in a transient state, and none needs a fix.
func isWorthWaiting(apps []status.App) bool {
	isTransient := func(app status.App) bool { return app.GetDecisiveCondition().Health.IsTransient() }
	needsFix := func(app status.App) bool { return !app.IsRolledOut() && !isTransient(app) }
	return slices.ContainsFunc(apps, isTransient) && !slices.ContainsFunc(apps, needsFix)
}

// wait follows the pods, and then reads the whole status again, because the read-only role cannot watch the source, the
// Secrets or the deliveries. It repeats both if another run has delivered a newer value meanwhile.
func (r *statusReader) wait(
	ctx context.Context,
	deadline time.Time,
	result *Result,
	report func(string, verify.Result),
) error {
	r.awaited = r.listInjections()
	for isWorthWaiting(result.Details.Status) {
		if !time.Now().Before(deadline) {
			result.Warnings = append(result.Warnings, "timed out waiting for the rollout")
			return nil
		}
		r.follow(ctx, deadline, result.Subject.Revision, report)
		err := cmp.Or(ctx.Err(), r.readAgain(ctx, result))
		mayRetry := errors.Is(err, cluster.ErrUnavailable) && time.Now().Before(deadline)
		if err != nil && !mayRetry {
			return err
		}
	}
	return nil
}

func (r *statusReader) listInjections() state.Injections {
	injections := state.Injections{}
	for _, app := range r.input.Apps {
		injections[app.Name] = app.Injection
	}
	return injections
}

// follow returns when every app is ready, when one needs a fix or has another value, or at the deadline.
// Unlike a verification, it waits for a promotion or a manual sync.
func (r *statusReader) follow(
	ctx context.Context,
	deadline time.Time,
	revision int,
	report func(string, verify.Result),
) {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	change := verify.Change{
		Tenant:        r.tenant,
		Injections:    r.listInjections(),
		Revision:      revision,
		Applications:  r.applicationNames,
		FormatCommand: r.input.FormatCommand,
	}
	for _, app := range r.input.Apps {
		if app.Delivery.OptedOut {
			delete(change.Injections, app.Name)
		}
	}
	isWaiting := func(app verify.AppResult) bool { return app.Verdict == "" || app.Health.IsTransient() }
	needsFix := func(app verify.AppResult) bool {
		return app.Cause == verify.CauseReplaced || !isWaiting(app) && app.Health > status.HealthReady
	}
	verifier := verify.Verifier{Clusters: r.inspector.Observer.Clusters}
	for apps := range verifier.Follow(ctx, change, verify.Options{Timeout: time.Until(deadline)}) {
		if !slices.ContainsFunc(apps, isWaiting) || slices.ContainsFunc(apps, needsFix) {
			break
		}
		report(r.tenant.Name, apps)
	}
	// A status that disagrees with the watch must not turn the caller into a busy loop.
	_ = parallel.Sleep(ctx, rereadDelay)
}

const rereadDelay = 200 * time.Millisecond

func (r *statusReader) readAgain(ctx context.Context, result *Result) error {
	sessions, err := observe.OpenSessions(ctx, r.inspector.Deliveries, []config.Tenant{r.tenant}, r.operation)
	if err != nil {
		return err
	}
	defer observe.CloseSessions(sessions)
	return r.readAll(ctx, r.newRequest(sessions), result)
}

// selectAwaited limits the input to what a wait is for. A source version that is saved during the wait is not part of the
// rollout until a run writes its Secret.
func (r *statusReader) selectAwaited(run *pipeline.Run, result *Result) {
	if r.awaited == nil {
		return
	}
	hasNewerVersion := r.input.SourceInvalid
	r.input.SourceInvalid = false
	r.input.Apps = slices.DeleteFunc(r.input.Apps, func(app status.AppInput) bool {
		_, isAwaited := r.awaited[app.Name]
		return !isAwaited
	})
	for index := range r.input.Apps {
		app := &r.input.Apps[index]
		awaited := r.awaited[app.Name]
		switch {
		case app.SecretState == status.SecretMissing && awaited.Secret == "":
			app.Injection, app.SecretState, app.Delivery.Current = awaited, status.SecretCurrent, true
			hasNewerVersion = true
		case app.SecretState == status.SecretOutdated && run.Snapshot.Secrets.Get(awaited.Secret) != nil:
			app.SecretState, hasNewerVersion = status.SecretCurrent, true
		}
		app.IsRedelivering = app.Injection != awaited
	}
	if hasNewerVersion {
		const warning = "the source changed during the wait, and its new version is not applied"
		result.Warnings = append(result.Warnings, warning)
	}
}
