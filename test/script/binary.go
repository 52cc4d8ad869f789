package script

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sync/semaphore"

	"github.com/tiersecret/kubectl-tiersecret/test/canary"
	"github.com/tiersecret/kubectl-tiersecret/test/proxy"
)

func runTiersecret(ts *testscript.TestScript, args []string) {
	expectExit(ts, append([]string{"0", "tiersecret"}, args...))
}

func expectExit(ts *testscript.TestScript, args []string) {
	ValidateArgs(ts, args, "N PROGRAM [ARGS...]")
	expected, program := parseInt(ts, args[0]), args[1]
	if program == "tiersecret" {
		program = GetState(ts).Suite.BinaryPath
	}
	actual := 0
	err := ts.Exec(program, args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		actual = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	assertNoCanary(ts, []string{"stdout", "stderr"})
	if actual != expected {
		ts.Fatalf("%s exited with %d, expected %d", args[1], actual, expected)
	}
}

func assertNoCanary(ts *testscript.TestScript, args []string) {
	ValidateArgs(ts, args, "FILE...")
	for _, file := range args {
		if form, found := canary.Find(ts.ReadFile(file)); found {
			ts.Fatalf("a secret value leaked: %s contains %q", file, form)
		}
	}
}

func printRequests(ts *testscript.TestScript, args []string) {
	sorted := slices.Equal(args, []string{"-sorted"})
	if !sorted {
		ValidateArgs(ts, args, "")
	}
	var lines []string
	for _, request := range GetState(ts).Recorder.DrainRequests() {
		lines = append(lines, request.String())
	}
	if sorted {
		slices.Sort(lines)
	}
	stdout := ts.Stdout() // this call clears the previous command's output, even if there are no lines
	for _, line := range lines {
		fmt.Fprintln(stdout, line)
	}
}

func failRequests(ts *testscript.TestScript, args []string) {
	recorder := GetState(ts).Recorder
	if slices.Equal(args, []string{"off"}) {
		recorder.SetHook(nil)
		return
	}
	ValidateArgs(ts, args, "CODE REGEX [TIMES]")
	code := parseInt(ts, args[0])
	pattern, err := regexp.Compile(args[1])
	ts.Check(err)
	var remaining atomic.Int64
	remaining.Store(math.MaxInt64)
	if len(args) == 3 {
		remaining.Store(int64(parseInt(ts, args[2])))
	}
	recorder.SetHook(func(exchange *proxy.Exchange) {
		if pattern.MatchString(exchange.Request.String()) && remaining.Add(-1) >= 0 {
			exchange.Reject(code)
		}
	})
}

// limitInFlight delays each request to the API server, so that concurrent ones overlap, and rejects those above the
// limit.
func limitInFlight(ts *testscript.TestScript, args []string) {
	const delay = 100 * time.Millisecond
	ValidateArgs(ts, args, "N")
	slots := semaphore.NewWeighted(int64(parseInt(ts, args[0])))
	GetState(ts).Recorder.SetHook(func(exchange *proxy.Exchange) {
		switch {
		case exchange.Request.Service != proxy.Kube:
		case slots.TryAcquire(1):
			time.Sleep(delay)
			slots.Release(1)
		default:
			exchange.Reject(http.StatusBadRequest)
		}
	})
}

func parseInt(ts *testscript.TestScript, text string) int {
	n, err := strconv.Atoi(text)
	ts.Check(err)
	return n
}
