//go:build unix

package gitrepo

import "syscall"

// newProcessGroupAttr starts a child in a new process group, so that it does not receive the terminal's Ctrl-C.
func newProcessGroupAttr() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
