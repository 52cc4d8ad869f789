package script

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tiersecret/kubectl-tiersecret/test/canary"
	"github.com/tiersecret/kubectl-tiersecret/test/proxy"
	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

// signalDeliveryDelay keeps a request in flight while the process handles a signal.
const signalDeliveryDelay = 300 * time.Millisecond

func runWatchCommand(ts *testscript.TestScript, args []string) {
	ValidateArgs(ts, args, "VERB NAME [ARGS...]")
	verb, name, args := args[0], args[1], args[2:]
	state := GetState(ts)
	if verb == "start" {
		startLoop(ts, name, args)
		return
	}
	loop := state.loops[name]
	if loop == nil {
		ts.Fatalf("no loop is named %q", name)
	}
	switch verb {
	case "wait-log":
		waitForText(ts, loop, args, func(context.Context) (string, error) { return loop.ReadLog(), nil })
	case "wait-metrics":
		waitForText(ts, loop, args, func(ctx context.Context) (string, error) { return loop.Fetch(ctx, "/metrics") })
	case "wait-passes":
		ValidateArgs(ts, args, "N")
		count, err := loop.CountPasses(state.Context)
		ts.Check(err)
		ts.Check(loop.WaitForPassCount(state.Context, count+parseInt(ts, args[0])))
		printWithoutCanary(ts, loop.ReadLog())
	case "terminate-on":
		ValidateArgs(ts, args, "REGEX")
		terminateOnRequest(ts, loop, args[0])
	case "kill":
		loop.Stop()
	case "stop":
		_, err := loop.Fetch(state.Context, "/healthz")
		ts.Check(err)
		loop.Terminate()
		fallthrough
	case "wait-exit":
		err := loop.WaitForExit(state.Context)
		printWithoutCanary(ts, loop.ReadLog())
		ts.Check(err)
	default:
		ts.Fatalf("watch has no verb %q", verb)
	}
}

func startLoop(ts *testscript.TestScript, name string, args []string) {
	state := GetState(ts)
	ts.Check(ts.Exec("env")) // testscript does not expose its variables
	cmd := state.NewCommand(state.Context, ts.MkAbs("."), state.Suite.BinaryPath, args...)
	cmd.Env = strings.Split(strings.TrimSpace(ts.ReadFile("stdout")), "\n")
	loop, err := testenv.StartLoop(state.Context, cmd, filepath.Join(state.Home, name+".log"))
	ts.Check(err)
	ts.Defer(loop.Stop)
	state.loops[name] = loop
	ts.Setenv("ADDRESS", loop.GetAddress())
	printWithoutCanary(ts, loop.ReadLog())
}

// waitForText polls until the result of read has COUNT matches of REGEX, and prints it.
func waitForText(
	ts *testscript.TestScript,
	loop *testenv.Loop,
	args []string,
	read func(context.Context) (string, error),
) {
	ValidateArgs(ts, args, "REGEX [COUNT]")
	pattern, err := regexp.Compile("(?m)" + args[0])
	ts.Check(err)
	expectedCount := parseInt(ts, getOptionalArg(args, 1, "1"))
	var text string
	err = loop.WaitUntil(GetState(ts).Context, func(ctx context.Context) (err error) {
		if text, err = read(ctx); err == nil && len(pattern.FindAllString(text, -1)) < expectedCount {
			return fmt.Errorf("fewer than %d matches of %#q", expectedCount, args[0])
		}
		return err
	})
	printWithoutCanary(ts, text)
	ts.Check(err)
}

func terminateOnRequest(ts *testscript.TestScript, loop *testenv.Loop, expression string) {
	pattern, err := regexp.Compile(expression)
	ts.Check(err)
	terminateOnce := sync.OnceFunc(func() {
		loop.Terminate()
		time.Sleep(signalDeliveryDelay)
	})
	GetState(ts).Recorder.SetHook(func(exchange *proxy.Exchange) {
		if pattern.MatchString(exchange.Request.String()) {
			terminateOnce()
		}
	})
}

func printWithoutCanary(ts *testscript.TestScript, text string) {
	printLine(ts, text)
	if form, found := canary.Find(text); found {
		ts.Fatalf("a secret value leaked: the loop's output contains %q", form)
	}
}
