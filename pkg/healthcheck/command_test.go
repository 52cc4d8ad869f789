//go:build unix

package healthcheck

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/verify"
)

func newScriptCheck(t *testing.T, text string, arguments ...string) config.HealthCheck {
	t.Helper()
	directory := t.TempDir()
	command := &config.CommandCheck{
		Program:   filepath.Join(directory, "check"),
		Directory: directory,
		Arguments: arguments,
	}
	if err := os.WriteFile(command.Program, []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
	return config.HealthCheck{Name: "smoke", Timeout: time.Minute, Command: command}
}

func TestExitCodes(t *testing.T) {
	for script, expected := range map[string]string{
		"#!/bin/sh\ntest -x ./check && ! read -r line":    "passed",
		"#!/bin/sh\necho CANARY; echo CANARY >&2; exit 1": "failed: exited with code 1",
		"#!/bin/sh\nexit 2":        "error: exited with code 2, which is neither 0 nor 1",
		"#!/bin/sh\nkill -KILL $$": "error: did not exit by itself (signal: killed)",
		"#!/bin/sh\r\nexit 0\r\n":  "error: cannot start",
		"exit 0":                   "error: cannot start",
	} {
		expectSample(t, newScriptCheck(t, script), expected)
	}
}

func TestArgumentsStayText(t *testing.T) {
	const script = "#!/bin/sh\ntest $# = 3 && test \"$1|$2|$3\" = 't/ns|--app=web.v2|$(exit 1); * {other}'"
	expectSample(t, newScriptCheck(t, script, "{tenant}/{namespace}", "--app={app}", "$(exit 1); * {other}"), "passed")
}

func TestSlowCommandTimesOut(t *testing.T) {
	check := newScriptCheck(t, "#!/bin/sh\nsleep 3600")
	check.Timeout = 100 * time.Millisecond
	expectSample(t, check, "timed-out: did not finish within 100ms")
}

func TestCancellationKillsChildProcesses(t *testing.T) {
	check := newScriptCheck(t, "#!/bin/sh\nsleep 3600 >pipe &\nwait")
	pipePath := filepath.Join(check.Command.Directory, "pipe")
	if err := syscall.Mkfifo(pipePath, 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	samples := make(chan verify.Sample)
	go func() { samples <- newRunner().Run(ctx, check, newScope()) }()
	pipe, err := os.Open(pipePath) // it returns once the child has opened the other end
	if err != nil {
		t.Fatal(err)
	}
	defer pipe.Close()
	cancel()
	_, err = io.ReadAll(pipe) // it returns once the child has ended
	if sample := <-samples; err != nil || sample.Outcome != verify.OutcomeTimedOut {
		t.Errorf("got %+v and the error %v", sample, err)
	}
}
