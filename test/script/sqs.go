package script

import (
	"context"
	"fmt"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tiersecret/kubectl-tiersecret/test/fakeaws"
	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

// visibilityTimeout is short, so that a script sees the redelivery of a message that was not deleted.
const visibilityTimeout = 3 * time.Second

func runSQSCommand(ts *testscript.TestScript, args []string) {
	ValidateArgs(ts, args, "VERB [ARGS...]")
	state := GetState(ts)
	switch verb, args := args[0], args[1:]; verb {
	case "create":
		var err error
		state.queue, err = state.CreateQueue(state.Context, ts.Name(), visibilityTimeout)
		ts.Check(err)
		ts.Setenv("QUEUE", state.queue.URL)
	case "send":
		ValidateArgs(ts, args, "BODY")
		ts.Check(state.queue.Send(state.Context, args[0]))
	case "notify":
		ValidateArgs(ts, args, "NAME VERSION")
		ts.Check(state.queue.Send(state.Context, fakeaws.FormatSecretEvent(args[0], parseVersionID(args[1]))))
	case "wait-count":
		ValidateArgs(ts, args, "N")
		expectedCount := parseInt(ts, args[0])
		ts.Check(testenv.WaitUntil(state.Context, func(ctx context.Context) error {
			count, err := state.queue.CountMessages(ctx)
			if err == nil && count != expectedCount {
				return fmt.Errorf("the queue has %d messages, expected %d", count, expectedCount)
			}
			return err
		}))
	default:
		ts.Fatalf("sqs has no verb %q", verb)
	}
}
