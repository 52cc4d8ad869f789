package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/test/canary"
)

func (e environment) printTitle(text string) step {
	return func(context.Context) error {
		_, err := fmt.Fprintf(e.stdout, "\n%s\n%s\n", text, strings.Repeat("=", len(text)))
		return err
	}
}

func (e environment) printComment(lines ...string) step {
	return func(context.Context) error {
		_, err := fmt.Fprintf(e.stdout, "\n# %s\n", strings.Join(lines, "\n# "))
		return err
	}
}

// runTiersecret prints a run of the binary, which must exit with exitCode and match every pattern.
func (t tenant) runTiersecret(args string, exitCode int, patterns ...string) step {
	return func(ctx context.Context) error {
		t.sandbox.Recorder.DrainRequests()
		return t.runAndVerify(
			t.sandbox.NewCommand(ctx, t.repo, t.binaryPath, strings.Fields(args)...),
			"kubectl tiersecret "+args,
			exitCode,
			patterns,
		)
	}
}

// runGit prints a run of git, which must succeed and match every pattern.
func (t tenant) runGit(args string, patterns ...string) step {
	return func(ctx context.Context) error {
		return t.runAndVerify(
			t.sandbox.NewCommand(ctx, t.repo, "git", strings.Fields(args)...), "git "+args, 0, patterns,
		)
	}
}

func (e environment) runAndVerify(cmd *exec.Cmd, line string, exitCode int, patterns []string) error {
	output, err := cmd.CombinedOutput()
	fmt.Fprintf(e.stdout, "\n$ %s\n%s", line, output)
	if _, isExitError := errors.AsType[*exec.ExitError](err); err != nil && !isExitError {
		return err
	}
	if actual := cmd.ProcessState.ExitCode(); actual != exitCode {
		return fmt.Errorf("%s exited with %d, expected %d", line, actual, exitCode)
	}
	if _, found := canary.Find(string(output)); found {
		return fmt.Errorf("%s printed a value", line)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).Match(output) {
			return fmt.Errorf("the output of %s does not match %#q", line, pattern)
		}
	}
	return nil
}
