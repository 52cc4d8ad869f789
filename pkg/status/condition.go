package status

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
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

	Health Health `json:"-"`
}

func newFailure(state State, fix, format string, args ...any) Condition {
	return Condition{State: state, Detail: fmt.Sprintf(format, args...), Fix: fix, Health: HealthBlocked}
}

func (c Condition) withHealth(health Health) Condition {
	c.Health = health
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
	// Workloads are those that use the app's Secret or, if none does, those named after the app.
	Workloads []Workload `json:"-"`
}

// Workload is one of an app's workloads.
type Workload struct {
	workloadstate.Object

	// Injection is what the pod template carries.
	Injection naming.Injection
	// Pods carry Injection too, and OldPods another one. Neither has a Pod that is terminating.
	Pods, OldPods []workloadstate.Object
	// Container is the one that has the injected variable, or "" in a format without one.
	Container string
}

// GetDecisiveCondition returns the first condition that blocks the rollout, else that of the pods.
func (a App) GetDecisiveCondition() Condition {
	if index := slices.IndexFunc(a.Conditions, Condition.blocksRollout); index >= 0 {
		return a.Conditions[index]
	}
	if len(a.Conditions) == 0 {
		return Condition{}
	}
	return a.Conditions[len(a.Conditions)-1]
}

// IsDeployed reports whether the app's workloads exist and have its hash, as far as they could be listed.
func (a App) IsDeployed() bool {
	return !slices.ContainsFunc(a.Conditions, func(condition Condition) bool {
		return condition.Name == "workload" && (condition.State == StateStale || condition.State == StateMissing)
	})
}

// FindApplication returns the Argo CD Application that tracks one of the app's workloads, or "".
func (a App) FindApplication() string {
	name := ""
	for _, workload := range a.Workloads {
		name = cmp.Or(name, workload.Application)
	}
	return name
}

// IsRolledOut reports whether the pods run the desired value, which may be a held one.
func (a App) IsRolledOut() bool { return !slices.ContainsFunc(a.Conditions, Condition.blocksRollout) }

// IsUnapplied reports whether the source's value is invalid, or is missing from the Secret or the delivery.
func (a App) IsUnapplied() bool {
	return slices.ContainsFunc(a.Conditions, func(condition Condition) bool {
		return condition.blocksRollout() && slices.Contains([]string{"source", "secret", "delivered"}, condition.Name)
	})
}

// HasState reports whether any condition is in state.
func (a App) HasState(state State) bool {
	return slices.ContainsFunc(a.Conditions, func(condition Condition) bool { return condition.State == state })
}
