package testenv

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

const progressInterval = 15 * time.Second

func newGoCommand(ctx context.Context, module string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "go", args...)
	// GOGC trades the compiler's memory for its speed, and is not part of the build cache key.
	cmd.Dir, cmd.Env = module, append(os.Environ(), "CGO_ENABLED=0", "GOGC="+cmp.Or(os.Getenv("GOGC"), "300"))
	return cmd
}

// buildWithProgress builds third-party programs into outputDirectory, and prints its progress to standard error.
//
// The packages that only servers have get no debug information. The others, such as the standard library and client-go,
// keep the default flags and so share the product's build cache entries.
func buildWithProgress(ctx context.Context, module, outputDirectory, ldflags string, packages ...string) error {
	args := []string{"build", "-v", "-ldflags", ldflags, "-o", outputDirectory + "/"}
	for _, serverModule := range []string{"k8s.io/kubernetes", "k8s.io/apiserver", "k8s.io/apiextensions-apiserver", "k8s.io/kube-aggregator", "go.etcd.io"} {
		args = append(args, "-gcflags="+serverModule+"/...=-dwarf=false")
	}
	cmd := newGoCommand(ctx, module, append(args, packages...)...)
	stderr, err := cmd.StderrPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	var diagnostics strings.Builder
	packageCount := 0
	start, nextReport := time.Now(), progressInterval
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		switch line := lines.Text(); {
		case strings.HasPrefix(line, "go: downloading "): // neither a package nor a diagnostic
		case strings.Contains(line, " "):
			diagnostics.WriteString(line + "\n")
		default:
			packageCount++
		}
		if elapsed := time.Since(start); elapsed >= nextReport {
			fmt.Fprintf(os.Stderr, "%6s  %d packages compiled\n", elapsed.Round(time.Second), packageCount)
			nextReport = elapsed + progressInterval
		}
	}
	if err := cmd.Wait(); err != nil {
		return fmt.Errorf("building %s in %s: %w\n%s", packages, module, err, &diagnostics)
	}
	return nil
}
