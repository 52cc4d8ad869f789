package gitrepo

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

const commandTimeout = 5 * time.Minute

// command is one invocation of git.
type command struct {
	args []string
	// config holds key=value overrides.
	config []string
	// directory defaults to Repo.Root.
	directory string
	env       []string
	stdin     string
	// uninterruptible commands run to completion after cancellation or Ctrl-C, and cannot prompt.
	uninterruptible bool
}

func (r Repo) runGit(ctx context.Context, args ...string) (string, error) {
	return r.runCommand(ctx, command{args: args})
}

// runCommand returns git's stdout without the final newline, also on failure.
func (r Repo) runCommand(ctx context.Context, c command) (string, error) {
	if c.uninterruptible {
		ctx = context.WithoutCancel(ctx)
	}
	timeoutCtx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	var args []string
	for _, override := range c.config {
		args = append(args, "-c", override)
	}
	cmd := exec.CommandContext(timeoutCtx, "git", append(args, c.args...)...)
	cmd.Dir = cmp.Or(c.directory, r.Root)
	cmd.Env = slices.Concat(
		os.Environ(), []string{"LC_ALL=C", "GIT_LITERAL_PATHSPECS=1", "GIT_OPTIONAL_LOCKS=0"}, c.env,
	)
	if c.uninterruptible {
		cmd.SysProcAttr = newProcessGroupAttr()
	}
	cmd.Stdin = strings.NewReader(c.stdin)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // lets git remove its lock files
	cmd.WaitDelay = 2 * time.Second
	err := cmd.Run()
	output := strings.TrimSuffix(stdout.String(), "\n")
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay): // a credential helper or ssh can outlive git
		return output, nil
	case ctx.Err() != nil:
		return output, ctx.Err()
	case wasInterrupted(cmd.ProcessState): // Ctrl-C can reach git before it reaches this process
		return output, context.Canceled
	case errors.Is(err, exec.ErrNotFound):
		return output, usererror.New("git is not installed").Hint("put git on PATH")
	case timeoutCtx.Err() != nil:
		return output, usererror.New("git %s timed out after %s", c.args[0], commandTimeout).
			Hint("check the network, then rerun the command")
	default:
		return output, usererror.New("git %s: %s", c.args[0], cmp.Or(redactURLs(strings.TrimSpace(stderr.String())), err.Error())).
			Hint("check that git works in %s, then rerun the command", r.Root)
	}
}

func wasInterrupted(state *os.ProcessState) bool {
	if state == nil {
		return false
	}
	status, ok := state.Sys().(syscall.WaitStatus)
	return ok && status.Signal() == syscall.SIGINT
}

// redactURLs removes the user information and the query from each URL in text.
func redactURLs(text string) string {
	text = regexp.MustCompile(`://\S*@`).ReplaceAllString(text, "://")
	return regexp.MustCompile(`(://[^\s?]*)\?[^\s']*`).ReplaceAllString(text, "$1")
}
