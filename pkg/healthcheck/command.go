package healthcheck

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/shellquote"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/verify"
)

// failureExitCode is the only exit code that fails a check.
const failureExitCode = 1

func prepareCommand(check config.CommandCheck) (runFunc, error) {
	path, err := exec.LookPath(check.Program)
	if err != nil {
		return nil, usererror.New("the program %q is missing, or not executable", check.Program).
			Hint("install it; a path starts at the config's directory, and each argument is an entry of the list")
	}
	return func(ctx context.Context, scope config.CheckScope) verify.Sample {
		arguments := make([]string, len(check.Arguments))
		for index, argument := range check.Arguments {
			arguments[index] = scope.Expand(argument)
		}
		command := exec.CommandContext(ctx, path, arguments...) // its standard streams are the null device
		command.Dir = check.Directory
		return describeExit(runProcessGroup(ctx, command), command.Args)
	}, nil
}

func describeExit(err error, commandLine []string) verify.Sample {
	words := make([]string, len(commandLine))
	for index, word := range commandLine {
		words[index] = shellquote.Quote(word)
	}
	hint := "to see its output, run this in the config's directory: " + strings.Join(words, " ")
	exit, hasRun := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		return verify.Sample{Outcome: verify.OutcomePassed}
	case !hasRun:
		return newErrorSample(
			"cannot start: "+err.Error(),
			"a script needs a first line such as #!/bin/sh, ending in LF",
		)
	case exit.ExitCode() == failureExitCode:
		return verify.Sample{Outcome: verify.OutcomeFailed, Detail: "exited with code 1", Hint: hint}
	case exit.Exited():
		return newErrorSample(fmt.Sprintf("exited with code %d, which is neither 0 nor 1", exit.ExitCode()), hint)
	default:
		return newErrorSample(fmt.Sprintf("did not exit by itself (%s)", exit), hint)
	}
}
