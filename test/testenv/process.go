package testenv

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// waitTimeout bounds every wait. It is long because it expires only in a failing test.
const waitTimeout = time.Minute

// Process is a server that runs in the background.
type Process struct {
	cmd     *exec.Cmd
	logPath string
	exited  chan struct{}
}

// StartProcess starts cmd with its output in the file logPath. The process is killed by Stop, or when this program
// exits for any reason.
func StartProcess(cmd *exec.Cmd, logPath string) (*Process, error) {
	file, err := os.Create(logPath)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	cmd.Stdout, cmd.Stderr = file, file
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	stopWatchdog, err := startWatchdog(cmd.Process.Pid)
	if err != nil {
		return nil, errors.Join(err, cmd.Process.Kill(), cmd.Wait())
	}
	process := &Process{cmd: cmd, logPath: logPath, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // a server exits only when killed or on a failure, which WaitUntil reports
		stopWatchdog()
		close(process.exited)
	}()
	return process, nil
}

// startWatchdog starts a shell that kills pid when its standard input reaches EOF.
// This program owns the write end of that pipe, so the kill also happens after a panic or SIGKILL.
// Unlike a parent-death signal, it works on macOS.
func startWatchdog(pid int) (stopWatchdog func(), err error) {
	shell := exec.CommandContext(
		context.Background(), "sh", "-c", `trap '' HUP INT TERM; read -r _ || kill -9 "$0"`, strconv.Itoa(pid),
	)
	input, err := shell.StdinPipe()
	if err != nil {
		return nil, err
	}
	return func() {
		fmt.Fprintln(input)
		_ = shell.Wait() // its exit status is irrelevant
	}, shell.Start()
}

// Stop kills the process and waits for it to exit. Test servers have no state that needs a graceful shutdown.
func (p *Process) Stop() {
	_ = p.cmd.Process.Kill() // it may have exited already
	<-p.exited
}

// Terminate sends SIGTERM, and does not wait.
func (p *Process) Terminate() {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // WaitForExit reports an earlier exit
}

// WaitForExit returns an error unless the process exits with 0 within waitTimeout.
func (p *Process) WaitForExit(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, waitTimeout)
	defer cancel()
	select {
	case <-ctx.Done():
		return fmt.Errorf("%s did not exit: %w", p.cmd.Path, ctx.Err())
	case <-p.exited:
	}
	if !p.cmd.ProcessState.Success() {
		return fmt.Errorf("%s: %s", p.cmd.Path, p.cmd.ProcessState)
	}
	return nil
}

// ReadLog returns the process's output so far, or "" if it cannot be read.
func (p *Process) ReadLog() string {
	log, _ := os.ReadFile(p.logPath)
	return string(log)
}

// WaitUntil polls until ready succeeds. If the process exits first, the error contains the tail of its log.
func (p *Process) WaitUntil(ctx context.Context, ready func(context.Context) error) error {
	return p.WaitUntilWithTimeout(ctx, waitTimeout, ready)
}

// WaitUntilWithTimeout is WaitUntil for a process that can take longer than waitTimeout to start.
func (p *Process) WaitUntilWithTimeout(
	ctx context.Context,
	timeout time.Duration,
	ready func(context.Context) error,
) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-p.exited:
			cancel()
		case <-ctx.Done():
		}
	}()
	if err := pollUntil(ctx, timeout, ready); err != nil {
		log := p.ReadLog()
		return fmt.Errorf("%s is not ready: %w\n%s", p.cmd.Path, err, log[max(len(log)-4096, 0):])
	}
	return nil
}

// WaitUntil polls until check succeeds, and returns its last error after waitTimeout.
func WaitUntil(ctx context.Context, check func(context.Context) error) error {
	return pollUntil(ctx, waitTimeout, check)
}

func pollUntil(ctx context.Context, timeout time.Duration, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for interval := 10 * time.Millisecond; ; interval = min(2*interval, 250*time.Millisecond) {
		err := check(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("condition not met before the timeout: %w", err)
		case <-time.After(interval):
		}
	}
}

// RunCommand runs cmd and returns its standard output. An error includes its standard error.
func RunCommand(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", strings.Join(cmd.Args, " "), err, stderr.String())
	}
	return string(stdout), err
}

// FindFreePorts returns n different ports that nothing on loopback listens on. They are below the range that
// the kernel assigns, so that a concurrent test does not take one before its server has started.
func FindFreePorts(ctx context.Context, n int) ([]string, error) {
	const firstPort, portCount, maxFailures = 15000, 15000, 100
	var ports []string
	for failureCount := 0; len(ports) < n; {
		port := strconv.Itoa(firstPort + rand.IntN(portCount))
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:"+port)
		if err == nil {
			defer listener.Close() // kept open until all are chosen, so that they are distinct
			ports = append(ports, port)
		} else if failureCount++; failureCount == maxFailures {
			return nil, err
		}
	}
	return ports, nil
}

// NewPortCheck returns a check that succeeds when a loopback port accepts connections.
func NewPortCheck(port string) func(context.Context) error {
	return func(ctx context.Context) error {
		connection, err := new(net.Dialer).DialContext(ctx, "tcp", "127.0.0.1:"+port)
		if err != nil {
			return err
		}
		return connection.Close()
	}
}
