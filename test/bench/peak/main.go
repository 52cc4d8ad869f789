//go:build unix

// Command peak runs a program and prints its peak memory in megabytes. It is a separate process because Linux
// initializes a child's peak RSS to its parent's, and the benchmark's is large.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"syscall"
)

func main() {
	cmd := exec.CommandContext(context.Background(), os.Args[1], os.Args[2:]...)
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		log.Fatal(err)
	}
	bytes := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		bytes *= 1024
	}
	fmt.Fprint(os.Stdout, bytes/1e6)
	os.Exit(cmd.ProcessState.ExitCode())
}
