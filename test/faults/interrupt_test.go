package faults

import (
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
)

func TestInterruptedFleetReportsCompletedWrites(t *testing.T) {
	t.Run("json", func(t *testing.T) {
		fleet := newFleet(t)
		before := fleet.observeStates()
		o := fleet.interruptAtSecondTenant()
		for i, after := range fleet.observeStates() {
			fleet[i].assertSafetyInvariants(before[i], after)
			fleet[i].assertReportMatchesState(o, before[i], after)
		}
		fleet[0].mustRun(fleet.buildCommand()...)
		for i, after := range fleet.observeStates() {
			fleet[i].assertVersionDelivered(after, getCurrentVersion(), listCurrentApps())
		}
	})
	t.Run("text", func(t *testing.T) {
		fleet := newFleet(t)
		o := fleet.interruptAtSecondTenant(textOutput)
		for _, fx := range fleet[:2] {
			if !strings.Contains(o.stdout, fx.tenant) {
				t.Errorf("%s was written, and is not in the report:\n%s", fx.tenant, o.stdout)
			}
		}
	})
}

// fleet is several tenants sorted by name. Commands use the first tenant's directory and fake AWS.
type fleet []*tenantFixture

func newFleet(t *testing.T) fleet {
	t.Helper()
	f := make(fleet, 5)
	for i := range f {
		f[i] = newFixture(t, tenantOptions{})
		f[0].sandbox.Store.PutString(f[i].tenant, getCurrentVersion().formatDocument())
	}
	return f
}

func (f fleet) buildCommand() []string {
	command := []string{"apply", "--prune", "--parallel=1"}
	for _, fx := range f[1:] {
		command = append(command, fx.tenant)
	}
	return command
}

func (f fleet) observeStates() []state {
	states := make([]state, len(f))
	for i, fx := range f {
		states[i] = fx.observeState()
	}
	return states
}

// interruptAtSecondTenant sends SIGINT during the second tenant's write. It checks that the write completes and that
// nothing is pruned.
func (f fleet) interruptAtSecondTenant(flags ...string) runResult {
	t := f[0].t
	t.Helper()
	sharedSuite.caseCount.Add(1)
	var interrupted atomic.Bool
	o := f[0].run(invocation{command: append(f.buildCommand(), flags...), intercept: func(r request) {
		if r.id.verb == http.MethodPut && strings.HasPrefix(r.id.name, f[1].tenant) {
			interrupted.Store(true)
			r.process.sendSignal(os.Interrupt)
		}
		if interrupted.Load() && !r.id.isWrite() {
			r.BlockUntilCanceled()
		} else {
			r.forward()
		}
	}})
	if o.exitCode != exitError || !strings.Contains(o.stderr, "interrupted") || !strings.Contains(o.stderr, "hint: ") {
		t.Errorf("expected exit code %d, \"interrupted\" and a hint from %s", exitError, o)
	}
	states := f.observeStates()
	f[0].assertVersionDelivered(states[0], getCurrentVersion(), []string{changedApp, addedApp})
	f[1].assertVersionDelivered(states[1], getCurrentVersion(), []string{changedApp})
	for i, s := range states {
		if _, exists := s.Secrets[getAppliedVersion().computeInjection(removedApp, false).Secret]; !exists {
			t.Errorf("%s was pruned after the interrupt", f[i].tenant)
		}
	}
	return o
}
