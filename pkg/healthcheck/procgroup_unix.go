//go:build unix

package healthcheck

import (
	"context"
	"os/exec"
	"syscall"
)

// runProcessGroup runs the command. If its context ends, it also kills the processes that the command has started.
func runProcessGroup(_ context.Context, command *exec.Cmd) error {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	return command.Run()
}
