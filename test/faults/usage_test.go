package faults

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

// usageVariable makes the test binary act as a launcher that writes its child's resource usage to the named file. Linux
// initializes a child's peak RSS to its parent's, so the test process cannot measure the binary directly.
const usageVariable = "FAULTS_USAGE_FILE"

// resourceUsage is the peak memory and CPU time of a process.
type resourceUsage struct {
	PeakBytes int64
	CPU       time.Duration
}

func (fx *tenantFixture) runWithResourceUsage(in invocation) (runResult, resourceUsage) {
	fx.t.Helper()
	self, err := os.Executable()
	fx.requireNoError(err)
	path := filepath.Join(fx.createDirectory("usage"), "usage.json")
	in.launcher, in.env = []string{self}, []string{usageVariable + "=" + path}
	o := fx.run(in)
	text, err := os.ReadFile(path)
	fx.requireNoError(err)
	var used resourceUsage
	fx.requireNoError(json.Unmarshal(text, &used))
	return o, used
}

// runAndMeasure runs a program, writes its resourceUsage to path, and returns its exit code.
func runAndMeasure(path string, args []string) int {
	cmd := exec.CommandContext(context.Background(), args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	processState := cmd.ProcessState
	used := resourceUsage{
		PeakBytes: processState.SysUsage().(*syscall.Rusage).Maxrss,
		CPU:       processState.UserTime() + processState.SystemTime(),
	}
	if runtime.GOOS != "darwin" {
		used.PeakBytes *= 1024
	}
	text, err := json.Marshal(used)
	if err := errors.Join(err, os.WriteFile(path, text, 0o600)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return processState.ExitCode()
}
