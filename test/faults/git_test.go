package faults

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// gitFault is a fault to inject into one git call.
type gitFault struct {
	name string
	// shellCode is what testdata/bin/git runs instead of the call.
	shellCode string
	exitCodes []int
}

func listGitFaults() []gitFault {
	const failCommand = `echo 'fatal: injected by the test' >&2; exit 128`
	return []gitFault{
		{name: "fail", shellCode: failCommand},
		{name: "fail after", shellCode: `real "$@" >/dev/null; ` + failCommand},
		{name: "full disk", shellCode: `ulimit -f 1; real "$@"`},
		{name: "kill before", shellCode: `kill -KILL $PPID`, exitCodes: []int{exitKilled}},
		{name: "kill after", shellCode: `real "$@"; kill -KILL $PPID`, exitCodes: []int{exitKilled}},
		{name: "interrupt", shellCode: `kill -INT $PPID; exec "$REAL_GIT" "$@"`},
		// A terminal signals the whole job, git included.
		{name: "Ctrl-C before", shellCode: `kill -s INT -- -$PPID; exec "$REAL_GIT" "$@"`},
		{name: "Ctrl-C after", shellCode: `real "$@"; kill -s INT -- -$PPID`},
	}
}

func listGitScenarios() []scenario {
	return []scenario{
		newSyncScenario(),
		newPruneScenario(),
		newSyncScenario().withPreparation("sync behind", func(fx *tenantFixture) { fx.cloneCheckout().writeAndPush("README.md", "Pushed from another clone.\n") }),
		newSyncScenario().withPreparation("sync after stamp", func(fx *tenantFixture) {
			fx.mustRun("apply")
			fx.mustRun("stamp")
		}),
	}
}

func TestGitFaults(t *testing.T) {
	for _, s := range listGitScenarios() {
		t.Run(s.name, func(t *testing.T) {
			r := s.runBaseline(t)
			var cases []sweepCase
			for _, at := range r.result.gitCalls {
				for _, fault := range listGitFaults() {
					cases = append(
						cases,
						sweepCase{at + " " + fault.name, func(t *testing.T) { t.Helper(); fault.run(t, r, at) }},
					)
				}
			}
			runSweep(t, 10, cases)
		})
	}
}

func (f gitFault) run(t *testing.T, r baselineRun, at string) {
	t.Helper()
	fx := r.newFixture(t)
	o, current := r.runWithFault(fx, invocation{env: []string{"FAULT_AT=" + at, "FAULT=" + f.shellCode}})
	if !slices.Contains(o.gitCalls, at) {
		t.Fatalf("the run never called git %s", at)
	}
	fx.assertExitCode(o, f.exitCodes)
	r.assertRerunConverges(fx, o, current)
}

func TestRemoteFaults(t *testing.T) {
	r := newSyncScenario().runBaseline(t)
	var cases []sweepCase
	for _, c := range []struct{ name, hook, code string }{
		{"rejects the push", "pre-receive", `echo 'protected branch' >&2; exit 1`},
		{"rejects the branch", "update", `exit 1`},
		{"is killed before it accepts the push", "pre-receive", `kill -KILL $PPID`},
		// The branch is updated, but the client cannot verify it.
		{"accepts the push and becomes unreachable", "reference-transaction", `[ "$1" = committed ] || exit 0; mv HEAD HEAD.disabled; kill -KILL $PPID`},
	} {
		cases = append(cases, sweepCase{c.name, func(t *testing.T) {
			t.Helper()
			fx := r.newFixture(t)
			hooks := filepath.Join(fx.remote, "hooks")
			fx.requireNoError(os.MkdirAll(hooks, 0o755))
			fx.requireNoError(
				os.Symlink(filepath.Join(sharedSuite.wrapperDirectory, "hook"), filepath.Join(hooks, c.hook)),
			)
			before := fx.observeState()
			o := fx.run(invocation{command: r.command, env: []string{"HOOK=" + c.code}})

			fx.requireNoError(os.RemoveAll(hooks))
			fx.requireNoError(os.WriteFile(filepath.Join(fx.remote, "HEAD"), []byte("ref: refs/heads/main\n"), 0o644))
			current := r.assertInvariants(fx, o, before)
			fx.assertExitCode(o, []int{exitError})
			r.assertRerunConverges(fx, o, current)
		}})
	}
	runSweep(t, len(cases), cases)
}
