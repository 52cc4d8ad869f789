package rollout

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/inspect"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
)

// verdict is the state of one tenant's change.
type verdict struct {
	// outcome is empty while an app is still rolling out.
	outcome Outcome
	notes   []string
	err     error
	// isCausedByChange distinguishes a failure of the apps from one of watching them.
	isCausedByChange bool
	// hasUndeployedApp reports that Argo CD has yet to deploy an app that is waited for.
	hasUndeployedApp bool
}

// timeouts says which deadlines have passed.
type timeouts struct {
	// ofSync ends the wait for a sync that Argo CD has deferred.
	ofSync bool
	// ofRollout fails an app that is still rolling out. Unlike ofSync, it restarts whenever a change with an outcome
	// becomes unready.
	ofRollout bool
}

// evaluateChange decides from the apps' status.
func evaluateChange(progress state.Progress, apps []inspect.AppStatus, expired timeouts) verdict {
	var result verdict
	var failures []error
	isRolling, unsyncedCount, verifiedCount := false, 0, 0
	for _, app := range apps {
		if _, isChanged := slices.BinarySearch(progress.Apps, app.App.App); !isChanged {
			continue
		}
		if app.IsRolledOut() {
			verifiedCount++
			continue
		}
		name, condition := app.App.App, app.FirstFailedCondition
		switch {
		case app.AwaitsManualSync:
			result.notes = append(result.notes, name+" waits for a manual sync in Argo CD")
			unsyncedCount++
		case app.IsSyncDeferred && expired.ofSync:
			result.notes = append(result.notes, name+" is not deployed, because Argo CD has not started its sync")
			unsyncedCount++
		case slices.Contains(progress.FailingApps, name):
			result.notes = append(
				result.notes,
				fmt.Sprintf(
					"%s was not running before the change, so it is not waited for: %s", name, condition.Detail,
				),
			)
		case condition.State == status.StatePaused, !app.IsTerminal() && !app.IsTransient(): // it waits for an operator
			result.notes = append(result.notes, fmt.Sprintf("%s: %s", name, condition.Detail))
			verifiedCount++
		case app.IsTerminal():
			failures = append(failures, newFailure("%s failed after the change: %s", name, condition))
		case expired.ofRollout:
			failures = append(failures, newFailure("%s did not roll out before the timeout: %s", name, condition))
		default:
			isRolling, result.hasUndeployedApp = true, result.hasUndeployedApp || !app.IsDeployed
		}
	}
	switch {
	case len(failures) > 0:
		result.outcome, result.err, result.isCausedByChange = OutcomeFailed, errors.Join(failures...), true
	case isRolling:
	case unsyncedCount > 0 && verifiedCount == 0:
		result.outcome = OutcomeWaiting
	default:
		result.outcome = OutcomePassed
	}
	return result
}

func newFailure(format, app string, condition *status.Condition) error {
	return usererror.New(format, app, condition.Detail).
		Hint("history shows what changed; correct those keys in the source, and run the command again")
}
