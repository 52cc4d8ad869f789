// Package process has what the two programs share: their environment, their start-up and their exit codes.
package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/klog/v2"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/tempdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/terminal"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

// ExitError ends a command that has printed its output, with this exit code.
type ExitError int

// The exit codes other than 0.
const (
	ErrExitDifference ExitError = 1
	ErrExitFailure    ExitError = 2
)

func (e ExitError) Error() string { return fmt.Sprint("exit code ", int(e)) }

// Environment is what the operating system gives a program.
type Environment struct {
	// Args start with the program's name.
	Args    []string
	Streams genericiooptions.IOStreams
	Getenv  func(string) string
	Version string
}

// gcPercent is the default of GOGC. Most of a run's allocations are decoded lists and parsed files, which are garbage at
// once, so the runtime's default would spend a seventh of the CPU on collecting a small heap.
const gcPercent = 200

// Main configures the runtime, executes the command that newCommand returns, and exits.
func Main(version string, newCommand func(Environment) *cobra.Command) {
	klog.SetLogger(logr.Discard()) // client-go's own messages can quote a request's body

	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}

	// os.Getwd prefers PWD, and if that contains a symlink, its parents are not the directory's.
	_ = os.Unsetenv("PWD")

	tempdir.RemoveAbandoned()

	// The first signal cancels the run, and the second terminates the process.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)

	streams := genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}
	command := newCommand(Environment{Args: os.Args, Streams: streams, Getenv: os.Getenv, Version: version})
	command.SilenceErrors = true
	command.SilenceUsage = true
	command.CompletionOptions.DisableDefaultCmd = true
	command.SetFlagErrorFunc(NewUsageError)
	err := usererror.Catch(func() error { return command.ExecuteContext(ctx) })
	exitCode, isReported := errors.AsType[ExitError](err)
	if err != nil && !isReported {
		terminal.NewWriter(streams.ErrOut).PrintError(err)
		exitCode = ErrExitFailure
	}
	os.Exit(int(exitCode))
}

// NewUsageError adds the command's help as the hint.
func NewUsageError(command *cobra.Command, err error) error {
	return usererror.New("%w", err).Hint("see `%s --help`", command.CommandPath())
}

// RequireArgs is cobra.RangeArgs with a usage error.
func RequireArgs(minCount, maxCount int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) < minCount || len(args) > maxCount {
			return NewUsageError(command, errors.New("usage: "+command.UseLine()))
		}
		return nil
	}
}
