package model

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tiersecret/kubectl-tiersecret/test/proxy"
)

const (
	exitOK         = 0
	exitDifference = 1
	exitError      = 2

	textOutput = "--output=text"
)

// runResult is the externally observable result of a run.
type runResult struct {
	command        []string
	exitCode       int
	stdout, stderr string
	writes         []proxy.Request
}

// String omits the request log.
func (r runResult) String() string {
	messages := regexp.MustCompile(`(?m)^(AWS|GET|POST|PUT|PATCH|DELETE) .*\n`).ReplaceAllString(r.stderr, "")
	return fmt.Sprintf("%q, with exit code %d\n%.2000s", strings.Join(r.command, " "), r.exitCode, messages)
}

// fault handles a write to the cluster. forward completes the write, and calls callback before it sends the response.
type fault func(exchange *proxy.Exchange, process *os.Process, forward func(callback func()))

// newKillFault kills the process at a write, counted from 1: after the write if isForwarded, and else before it.
func newKillFault(writeNumber int64, isForwarded bool) fault {
	var writeCount atomic.Int64
	return func(exchange *proxy.Exchange, process *os.Process, forward func(func())) {
		kill := func() { _ = process.Kill() } // it may have exited already
		switch {
		case writeCount.Add(1) != writeNumber:
			forward(func() {})
		case isForwarded:
			forward(kill)
		default:
			kill()
			exchange.DropConnection()
		}
	}
}

// runWithRejectedDelivery runs command while every push and every write of a ConfigMap is rejected.
func (f *fixture) runWithRejectedDelivery(command []string) runResult {
	f.t.Helper()
	if f.delivery == deliveryGit {
		hook := filepath.Join(f.remote, "hooks", "pre-receive")
		falsePath, err := exec.LookPath("false")
		f.requireNoError(err)
		f.requireNoError(os.MkdirAll(filepath.Dir(hook), 0o755))
		f.requireNoError(os.Symlink(falsePath, hook))
		defer func() { f.requireNoError(os.Remove(hook)) }()
	}
	return f.run(func(exchange *proxy.Exchange, _ *os.Process, forward func(func())) {
		if strings.Contains(exchange.Request.Target, "/configmaps") {
			exchange.Reject(http.StatusForbidden)
		} else {
			forward(func() {})
		}
	}, command)
}

// run returns when the binary has exited and its writes have completed. injected may be nil.
func (f *fixture) run(injected fault, command []string) runResult {
	f.t.Helper()
	f.logStep("$ %s", strings.Join(command, " "))
	args := append(slices.Clone(command), "-v=10")
	if !slices.Contains(command, textOutput) {
		args = append(args, "--output=json")
	}
	var stdout, stderr strings.Builder
	cmd := f.sandbox.NewCommand(f.t.Context(), f.checkout, f.binaryPath, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr

	// Each write in flight holds a read lock.
	var writesInFlight sync.RWMutex
	f.sandbox.Recorder.SetHook(func(exchange *proxy.Exchange) {
		if isStoredWrite(exchange.Request) {
			writesInFlight.RLock()
			defer writesInFlight.RUnlock()
			f.handleWrite(exchange, cmd.Process, injected)
		}
	})
	writesInFlight.Lock() // a fault needs cmd.Process
	err := cmd.Start()
	writesInFlight.Unlock()
	f.requireNoError(err)
	_ = cmd.Wait() // the result has the exit code
	writesInFlight.Lock()
	defer writesInFlight.Unlock()

	requests := f.sandbox.Recorder.DrainRequests()
	f.lastResult = runResult{
		command: command, exitCode: cmd.ProcessState.ExitCode(), stdout: stdout.String(), stderr: stderr.String(),
		writes: slices.DeleteFunc(requests, func(request proxy.Request) bool { return !isStoredWrite(request) }),
	}
	f.requireNoCanary("standard output", f.lastResult.stdout)
	f.requireNoCanary("standard error", f.lastResult.stderr)
	return f.lastResult
}

func (f *fixture) handleWrite(exchange *proxy.Exchange, process *os.Process, injected fault) {
	forward := func(callback func()) {
		exchange.ForwardWithCallback(func() {
			callback()
			if f.delivery != deliveryPlugin {
				return
			}
			err := f.argo.reconcile(f.t.Context(), exchange.Request)
			if err != nil {
				f.t.Errorf("fake Argo CD: %v", err)
			}
		})
	}
	if injected == nil {
		forward(func() {})
	} else {
		injected(exchange, process, forward)
	}
}

// isStoredWrite excludes a SelfSubjectReview and its relatives, which are POST requests that store nothing.
func isStoredWrite(request proxy.Request) bool {
	return request.IsWrite() && !strings.Contains(request.Target, "/selfsubject")
}

func (f *fixture) requireExitCode(result runResult, expected int) {
	f.t.Helper()
	if result.exitCode != expected {
		f.t.Fatalf("expected exit code %d from %s", expected, result)
	}
}

func (f *fixture) runExpecting(exitCode int, command ...string) {
	f.t.Helper()
	f.requireExitCode(f.run(nil, command), exitCode)
}

// runWithoutWrites runs a command that must not write or push, except that a failure may record an Event. It selects
// text output, so that both formats are searched for values.
func (f *fixture) runWithoutWrites(exitCode int, command ...string) {
	f.t.Helper()
	head := f.getRemoteHead()
	result := f.run(nil, append(slices.Clone(command), textOutput))
	f.requireExitCode(result, exitCode)
	for _, write := range result.writes {
		isFailureEvent := exitCode == exitError && strings.Contains(write.Target, "/events")
		if !isFailureEvent {
			f.t.Fatalf("expected no write, but got %s from %s", write, result)
		}
	}
	if f.getRemoteHead() != head {
		f.t.Fatalf("expected no commit from %s", result)
	}
}
