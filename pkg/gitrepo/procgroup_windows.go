package gitrepo

import "syscall"

// newProcessGroupAttr starts a child in a new process group, so that it does not receive the console's Ctrl-C.
func newProcessGroupAttr() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}
