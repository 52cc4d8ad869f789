package testenv

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// Version is what a binary from BuildProduct reports.
const Version = "v0.0.0-test"

// FindModuleRoot returns the root directory of the main module.
func FindModuleRoot(ctx context.Context) (string, error) {
	gomod, err := RunCommand(exec.CommandContext(ctx, "go", "env", "GOMOD"))
	return filepath.Dir(strings.TrimSpace(gomod)), err
}

// BuildProduct builds kubectl-tiersecret into dir, and returns its path.
func BuildProduct(ctx context.Context, dir string) (string, error) {
	root, err := FindModuleRoot(ctx)
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "kubectl-tiersecret")
	_, err = RunCommand(
		newGoCommand(
			ctx,
			root,
			"build",
			"-ldflags",
			"-s -w -X main.version="+Version,
			"-o",
			dir+string(filepath.Separator),
			"./cmd/...",
		),
	)
	return path, err
}

// BuildRollouts returns the directory with Argo Rollouts' rollouts-controller and its crds, built as the servers are.
func BuildRollouts(ctx context.Context) (string, error) {
	const path = "github.com/argoproj/argo-rollouts"
	root, err := FindModuleRoot(ctx)
	if err != nil {
		return "", err
	}
	module := filepath.Join(root, "test", "rollouts")
	version, err := readRequiredVersion(module, path)
	if err != nil {
		return "", err
	}
	return buildMissing(
		"argo-rollouts-"+version,
		[]string{"rollouts-controller", "crds"},
		func(dir string, _ []string) error {
			if err := buildWithProgress(ctx, module, dir, "-s -w", "tool"); err != nil {
				return err
			}
			source, err := RunCommand(
				exec.CommandContext(ctx, "go", "list", "-C", module, "-m", "-f", "{{.Dir}}", path),
			)
			if err != nil {
				return err
			}
			return os.CopyFS(
				filepath.Join(dir, "crds"),
				os.DirFS(filepath.Join(strings.TrimSpace(source), "manifests", "crds")),
			)
		},
	)
}

// buildMissing returns a directory in the user's cache that contains outputs. If any are missing, it calls build
// to create them in a temporary directory, and moves them into the cache only on success.
func buildMissing(name string, outputs []string, build func(dir string, missing []string) error) (string, error) {
	dir, err := getCacheDirectory(name)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}

	// `go test` runs packages concurrently, and only one of them should build.
	unlock, err := lockedfile.MutexAt(dir + ".lock").Lock()
	if err != nil {
		return "", err
	}
	defer unlock()
	missing := listMissing(dir, outputs)
	if len(missing) == 0 {
		return dir, nil
	}
	fmt.Fprintf(
		os.Stderr, "Building %s into %s.\nThis takes minutes, the first time only.\n", strings.Join(missing, ", "), dir,
	)
	partial := dir + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return "", err
	}
	if err := build(partial, missing); err != nil {
		return "", err
	}
	for _, output := range missing {
		if err := os.Rename(filepath.Join(partial, output), filepath.Join(dir, output)); err != nil {
			return "", err
		}
	}
	return dir, os.RemoveAll(partial)
}

func getCacheDirectory(name string) (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "tiersecret", name), err
}

func listMissing(dir string, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	})
}

// readRequiredVersion parses go.mod, because `go list` would need the module cache even when the servers are built.
func readRequiredVersion(dir, module string) (string, error) {
	gomod, err := os.ReadFile(filepath.Join(dir, "go.mod"))
	if err != nil {
		return "", err
	}
	match := regexp.MustCompile(`\s` + regexp.QuoteMeta(module) + ` (v\S+)`).FindSubmatch(gomod)
	if match == nil {
		return "", fmt.Errorf("the module in %s does not require %s", dir, module)
	}
	return string(match[1]), nil
}
