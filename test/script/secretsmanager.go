package script

import (
	"strconv"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tiersecret/kubectl-tiersecret/test/fakeaws"
)

func runSecretsManagerCommand(ts *testscript.TestScript, args []string) {
	ValidateArgs(ts, args, "VERB ARGS...")
	store := GetState(ts).Store
	switch verb, args := args[0], args[1:]; verb {
	case "put":
		ValidateArgs(ts, args, "NAME FILE [ID]")
		ts.Setenv("VERSION", store.PutStringWithID(args[0], getOptionalArg(args, 2, ""), ts.ReadFile(args[1])))
	case "put-many":
		ValidateArgs(ts, args, "PREFIX N FILE")
		for number := range parseInt(ts, args[1]) {
			store.PutString(args[0]+strconv.Itoa(number+1), ts.ReadFile(args[2]))
		}
	case "put-binary":
		ValidateArgs(ts, args, "NAME FILE")
		ts.Setenv("VERSION", store.PutBinary(args[0], []byte(ts.ReadFile(args[1]))))
	case "set-current":
		ValidateArgs(ts, args, "NAME VERSION")
		ts.Check(store.SetStage(args[0], fakeaws.CurrentStage, parseVersionID(args[1])))
	case "set-stage":
		ValidateArgs(ts, args, "NAME STAGE VERSION")
		ts.Check(store.SetStage(args[0], args[1], parseVersionID(args[2])))
	case "delete":
		ValidateArgs(ts, args, "NAME")
		ts.Check(store.ScheduleDeletion(args[0]))
	case "force-delete":
		ValidateArgs(ts, args, "NAME")
		store.ForceDelete(args[0])
	case "deny", "allow":
		ValidateArgs(ts, args, "NAME")
		store.SetDenied(args[0], verb == "deny")
	case "throttle":
		ValidateArgs(ts, args, "N")
		store.ThrottleRequests(parseInt(ts, args[0]))
	case "limit-parameter-rate":
		ValidateArgs(ts, args, "N")
		store.SetParameterRateLimit(parseInt(ts, args[0]))
	case "set-account":
		ValidateArgs(ts, args, "ID")
		store.SetAccount(args[0])
	case "set-session-seconds":
		ValidateArgs(ts, args, "N")
		store.SetSessionDuration(time.Duration(parseInt(ts, args[0])) * time.Second)
	case "expire-key":
		ValidateArgs(ts, args, "KEY")
		store.ExpireAccessKey(args[0])
	default:
		ts.Fatalf("sm has no verb %q", verb)
	}
}

func parseVersionID(numberOrID string) string {
	if n, err := strconv.Atoi(numberOrID); err == nil {
		return fakeaws.FormatVersionID(n)
	}
	return numberOrID
}
