package healthcheck

import (
	"cmp"
	"context"
	"os/exec"
)

// runProcessGroup runs the command. A killed process has exit code 1, which must not count as a failure.
func runProcessGroup(ctx context.Context, command *exec.Cmd) error {
	err := command.Run()
	return cmp.Or(ctx.Err(), err)
}
