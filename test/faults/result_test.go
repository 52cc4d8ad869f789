package faults

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// The expected exit codes. exitKilled is what ProcessState.ExitCode returns for a process terminated by a signal.
const (
	exitOK         = 0
	exitDifference = 1
	exitError      = 2
	exitKilled     = -1
)

// runResult is the externally observable result of a run.
type runResult struct {
	command        []string
	exitCode       int
	stdout, stderr string
	requests       []requestID
	// finalReads are those of requests that follow the last write of a Secret.
	finalReads []requestID
	// gitCalls are named "SUBCOMMAND N", as in testdata/bin/git.
	gitCalls []string
}

// wait returns when the process, its descendants and their requests have completed. It fails the test if the output
// contains a value.
func (p *process) wait() runResult {
	fx := p.fixture
	fx.t.Helper()
	<-p.drained
	o := runResult{
		command: p.cmd.Args[1:], exitCode: p.cmd.ProcessState.ExitCode(),
		stdout: p.stdout.String(), stderr: p.stderr.String(), requests: p.requests,
	}
	for _, id := range o.requests {
		if !id.isWrite() {
			o.finalReads = append(o.finalReads, id)
		} else if id.resource == "secrets" {
			o.finalReads = nil
		}
	}
	slices.SortFunc(o.requests, func(a, b requestID) int { return strings.Compare(a.String(), b.String()) })
	calls, err := os.ReadDir(p.gitCallDirectory)
	fx.requireNoError(err)
	for _, call := range calls {
		o.gitCalls = append(o.gitCalls, call.Name())
	}
	fx.assertNoCanary("standard output", o.stdout)
	fx.assertNoCanary("standard error", o.stderr)
	fx.t.Cleanup(func() {
		if fx.t.Failed() && o.exitCode == exitError {
			fx.t.Log(o)
		}
	})
	return o
}

func (fx *tenantFixture) run(in invocation) runResult {
	fx.t.Helper()
	o := fx.startProcess(in).wait()
	fx.assertNoCanaryInFiles()
	return o
}

// mustRun runs a command without faults, and fails the test unless it exits with 0.
func (fx *tenantFixture) mustRun(command ...string) runResult {
	fx.t.Helper()
	o := fx.run(invocation{command: command})
	if o.exitCode != exitOK {
		fx.t.Fatalf("%s exited with %d without a fault, expected 0", command[0], o.exitCode)
	}
	return o
}

// String omits the request log.
func (o runResult) String() string {
	text := o.stderr
	if at := strings.Index(text, "error: "); at >= 0 {
		text = text[at:]
	}
	return fmt.Sprintf("%s: exit code %d\n%.2000s", strings.Join(o.command, " "), o.exitCode, text)
}
