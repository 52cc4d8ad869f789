//go:build e2e

package e2e

import (
	"flag"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// isolationVariable is set in the process that rerunIsolated starts.
const isolationVariable = "E2E_INSIDE_NAMESPACES"

func isIsolated() bool { return os.Getenv(isolationVariable) != "" }

// rerunIsolated runs the test again in a process with only a loopback interface and a private mount namespace.
func rerunIsolated(t *testing.T) {
	t.Helper()
	_, subtests, _ := strings.Cut(flag.Lookup("test.run").Value.String(), "/")
	cmd := exec.CommandContext(t.Context(), os.Args[0], append(os.Args[1:], "-test.run=^"+t.Name()+"$/"+subtests)...)
	cmd.Env = append(os.Environ(), isolationVariable+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		// The user namespace lets an ordinary user make the other two.
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		Pdeathsig:   syscall.SIGKILL,
	}
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatalf(
			"this test needs user namespaces, which Ubuntu allows with kernel.apparmor_restrict_unprivileged_userns=0: %v",
			err,
		)
	}
	t.Logf("%s", output)
	requireNoError(t, err)
}

// configureLinuxNamespaces brings loopback up, and mounts a tmpfs on /var/run for the service account token.
func configureLinuxNamespaces(t *testing.T) {
	t.Helper()
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	requireNoError(t, err)
	defer func() { requireNoError(t, unix.Close(socket)) }()
	loopback, err := unix.NewIfreq("lo")
	requireNoError(t, err)
	loopback.SetUint16(unix.IFF_UP)
	requireNoError(t, unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback))

	requireNoError(t, unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""))
	requireNoError(t, unix.Mount("tmpfs", "/var/run", "tmpfs", 0, ""))
}
