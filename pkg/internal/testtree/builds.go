package testtree

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// CountBuilds wraps kustomize and helm, and returns a function that counts their runs since its last call.
func CountBuilds(tb testing.TB) func() int {
	tb.Helper()
	bin := tb.TempDir()
	logPath := filepath.Join(bin, "log")
	for _, name := range []string{"kustomize", "helm"} {
		program, err := exec.LookPath(name)
		if err != nil {
			tb.Fatal(err)
		}
		script := fmt.Sprintf("#!/bin/sh\necho >>'%s'\nexec '%s' \"$@\"\n", logPath, program)
		if err := os.WriteFile(filepath.Join(bin, name), []byte(script), 0o700); err != nil {
			tb.Fatal(err)
		}
	}
	tb.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	return func() int {
		log, _ := os.ReadFile(logPath) // it is absent if nothing has run
		if err := os.WriteFile(logPath, nil, 0o600); err != nil {
			tb.Fatal(err)
		}
		return len(log)
	}
}
