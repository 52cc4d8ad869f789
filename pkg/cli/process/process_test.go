package process_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"testing"

	"github.com/spf13/cobra"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cli/process"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

// programVariable makes the test binary run process.Main, which exits, instead of the tests.
const programVariable = "TIERSECRET_TEST_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(programVariable) != "" {
		process.Main("v1.2.3", newTestCommand)
	}
	m.Run()
}

func newTestCommand(environment process.Environment) *cobra.Command {
	run := func(_ *cobra.Command, args []string) error {
		switch args[0] {
		case "fail":
			return usererror.New("no access").Hint("log in")
		case "differ":
			return fmt.Errorf("wrapped: %w", process.ErrExitDifference)
		case "panic":
			panic("CANARY")
		default:
			fmt.Fprint(environment.Streams.Out, environment.Version)
		}
		return nil
	}
	return &cobra.Command{Use: "program ACTION", Args: process.RequireArgs(1, 1), RunE: run}
}

func TestMainSetsOutputAndExitCode(t *testing.T) {
	const helpHint = "\nhint: see .program --help.\n"
	for name, test := range map[string]struct {
		args             []string
		expectedExitCode int
		// expectedOutput is a regular expression for all of stdout and stderr.
		expectedOutput string
	}{
		"success":            {[]string{"version"}, 0, "v1.2.3"},
		"error":              {[]string{"fail"}, 2, "error: no access\nhint: log in\n"},
		"reported exit code": {[]string{"differ"}, 1, ""},
		"panic":              {[]string{"panic"}, 2, `error: internal error \(string\) in .*\nhint: .*\n`},
		"too few arguments":  {nil, 2, "error: usage: program ACTION.*" + helpHint},
		"too many arguments": {[]string{"a", "b"}, 2, "error: usage: program ACTION.*" + helpHint},
		"unknown flag":       {[]string{"--other"}, 2, "error: unknown flag: --other" + helpHint},
	} {
		t.Run(name, func(t *testing.T) {
			cmd := exec.CommandContext(t.Context(), os.Args[0], test.args...)
			cmd.Env = append(os.Environ(), programVariable+"=1", "TMPDIR="+t.TempDir())
			output, err := cmd.CombinedOutput()
			if err != nil && !errors.As(err, new(*exec.ExitError)) {
				t.Fatal(err)
			}
			if actual := cmd.ProcessState.ExitCode(); actual != test.expectedExitCode {
				t.Errorf("got exit code %d, expected %d", actual, test.expectedExitCode)
			}
			isExpected := regexp.MustCompile("^" + test.expectedOutput + "$").Match(output)
			if !isExpected || bytes.Contains(output, []byte("CANARY")) {
				t.Errorf("got the output %q, expected a match of %q without CANARY", output, test.expectedOutput)
			}
		})
	}
}
