package status

import (
	"fmt"
	"slices"
)

// State is the result of evaluating one condition.
type State string

// The states. Their values appear in the JSON report.
const (
	StateOK        State = "ok"
	StateSkipped   State = "n/a"
	StateUnknown   State = "unknown"
	StateInvalid   State = "invalid"
	StateHeld      State = "held"
	StateStale     State = "stale"
	StateMissing   State = "missing"
	StateRolling   State = "rolling"
	StatePaused    State = "paused"
	StateAborted   State = "aborted"
	StateDegraded  State = "degraded"
	StateCrashLoop State = "crash-loop"
)

// Condition is the state of one stage between the source and the pods.
type Condition struct {
	Name   string `json:"name"`
	State  State  `json:"state"`
	Detail string `json:"detail,omitempty"`
	Fix    string `json:"fix,omitempty"`

	recovery recovery
}

// recovery is what a failed condition needs to become ok, from the most severe to the least.
type recovery int

const (
	// recoveryByFix is a terminal failure.
	recoveryByFix recovery = iota
	// recoveryByOperator is an update strategy that only proceeds manually. It is no failure, but is not waited for.
	recoveryByOperator
	// recoveryByWaiting is a transient state, which needs no further tiersecret command.
	recoveryByWaiting
)

func newFailure(state State, fix, format string, args ...any) Condition {
	return Condition{State: state, Detail: fmt.Sprintf(format, args...), Fix: fix}
}

func (c Condition) asTransient() Condition {
	c.recovery = recoveryByWaiting
	return c
}

// blocksRollout reports whether the condition keeps the pods from running the desired value.
// A hold does not: it selects that value.
func (c Condition) blocksRollout() bool {
	return c.State != StateOK && c.State != StateSkipped && c.State != StateHeld
}

// App is the status of one app.
type App struct {
	App string `json:"app"`
	// Conditions are source, secret, delivered, workload and pods, in that order.
	Conditions []Condition `json:"links"`
	// FirstFailedCondition is the first condition that blocks the rollout, else the hold, else nil.
	FirstFailedCondition *Condition `json:"broken,omitempty"`
	Warnings             []string   `json:"warnings,omitempty"`
}

// IsRolledOut reports whether the pods run the desired value, which may be a held one.
func (a App) IsRolledOut() bool { return !slices.ContainsFunc(a.Conditions, Condition.blocksRollout) }

// IsUnapplied reports whether the source's value is invalid, or is missing from the Secret or the delivery.
func (a App) IsUnapplied() bool {
	return slices.ContainsFunc(a.Conditions, func(condition Condition) bool {
		return condition.blocksRollout() && slices.Contains([]string{"source", "secret", "delivered"}, condition.Name)
	})
}

// IsTransient reports whether the app is not rolled out, but can be without another tiersecret command.
func (a App) IsTransient() bool {
	return a.FirstFailedCondition != nil && a.FirstFailedCondition.recovery == recoveryByWaiting
}

// IsTerminal reports whether the app has failed in a way that needs a fix.
func (a App) IsTerminal() bool {
	return !a.IsRolledOut() && a.FirstFailedCondition.recovery == recoveryByFix
}

// HasState reports whether any condition is in state.
func (a App) HasState(state State) bool {
	return slices.ContainsFunc(a.Conditions, func(condition Condition) bool { return condition.State == state })
}

// ShouldContinueWaiting reports whether at least one app is in a transient state and none is in a terminal state.
func ShouldContinueWaiting(apps []App) bool {
	return slices.ContainsFunc(apps, App.IsTransient) && !slices.ContainsFunc(apps, App.IsTerminal)
}
