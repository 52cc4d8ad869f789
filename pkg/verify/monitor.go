package verify

import (
	"fmt"
	"slices"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
)

// monitor is the schedule and the latest result of one health check for one scope. It performs no I/O.
type monitor struct {
	check config.HealthCheck
	scope config.CheckScope
	// appIndexes are those of the covered apps among the evaluator's.
	appIndexes []int

	isRunning bool
	// runStart is that of the run in progress. sampleStart and sampleEnd are those of sample, and zero before the first.
	runStart, sampleStart, sampleEnd time.Time
	sample                           Sample
	// failureCount is the number of failed runs since the last one that passed, and failure the latest of them.
	failureCount int
	failure      Sample
}

// attachMonitors gives each of apps the monitors that cover it, and returns all of them. An app that is being rolled
// back gets none, because a metric's window would still have the errors of the rejected value.
func attachMonitors(change Change, checks []config.HealthCheck, apps []appEvaluator) []*monitor {
	var monitors []*monitor
	for _, check := range checks {
		var current *monitor
		for index, app := range apps {
			if _, isRollback := change.Rejected[app.result.App]; isRollback {
				continue
			}
			if current == nil || check.IsPerApp() {
				current = &monitor{check: check, scope: check.GetScope(change.Tenant, app.result.App)}
				monitors = append(monitors, current)
			}
			current.appIndexes = append(current.appIndexes, index)
			apps[index].monitors = append(apps[index].monitors, current)
		}
	}
	return monitors
}

// getBakeEnd returns when the last bake of the covered apps ends. It returns false while one of them is rolling out,
// or none is ready, because the check would then not measure the change.
func (m *monitor) getBakeEnd(apps []appEvaluator) (end time.Time, isActive bool) {
	for _, index := range m.appIndexes {
		switch app := &apps[index]; {
		case app.result.HasFailed():
		case app.isReady:
			end, isActive = slices.MaxFunc([]time.Time{end, app.getBakeEnd()}, time.Time.Compare), true
		case app.result.Verdict == "":
			return time.Time{}, false
		}
	}
	return end, isActive
}

// getNextStart returns false if no run is to start. The end of the bake brings a run forward, but not one that would
// confirm a failure.
func (m *monitor) getNextStart(apps []appEvaluator) (time.Time, bool) {
	bakeEnd, isActive := m.getBakeEnd(apps)
	next := m.sampleEnd.Add(m.check.Interval)
	if m.sampleStart.Before(bakeEnd) && bakeEnd.Before(next) && m.sample.Outcome != OutcomeFailed {
		next = bakeEnd
	}
	return next, isActive && !m.isRunning
}

// record ends the run in progress. A run without evidence does not interrupt a series of failures, because an app that
// fails can also make its check time out.
func (m *monitor) record(sample Sample, now time.Time) {
	m.isRunning, m.sample, m.sampleStart, m.sampleEnd = false, sample, m.runStart, now
	switch sample.Outcome {
	case OutcomePassed:
		m.failureCount = 0
	case OutcomeFailed:
		m.failureCount, m.failure = m.failureCount+1, sample
	default:
	}
}

func (m *monitor) hasFailed() bool { return m.failureCount >= m.check.FailureLimit }

func (m *monitor) describe(sample Sample) string {
	return fmt.Sprintf("the check %q %s", m.check.Name, sample.Detail)
}
