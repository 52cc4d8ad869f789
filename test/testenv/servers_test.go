package testenv

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestServersAreTakenFromAssets(t *testing.T) {
	assets := t.TempDir()
	t.Setenv(assetsVariable, assets)
	for _, program := range []string{etcdProgram, apiServerProgram} {
		_, err := findServers(t.Context(), Options{})
		if err == nil || !strings.Contains(err.Error(), "has no "+program) {
			t.Errorf("without %s: got %v", program, err)
		}
		if err := os.WriteFile(filepath.Join(assets, program), nil, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	paths, err := findServers(t.Context(), Options{})
	if err != nil || len(paths) != 2 || paths[apiServerProgram] != filepath.Join(assets, apiServerProgram) {
		t.Errorf("got %v, %v; expected the two programs in %s", paths, err, assets)
	}
}

func TestOnlyMissingProgramsAreBuilt(t *testing.T) {
	// Resolve the build cache before redirecting the user's cache directory, from which Go derives it.
	buildCache, err := RunCommand(newGoCommand(t.Context(), ".", "env", "GOCACHE"))
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("GOCACHE", strings.TrimSpace(buildCache))
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	module := t.TempDir()
	const program = "package main\nfunc main() {}\n"
	err = os.CopyFS(
		module,
		fstest.MapFS{
			"go.mod":          {Data: []byte("module example.com/m\n")},
			"a/main.go":       {Data: []byte(program)},
			"b/main.go":       {Data: []byte(program)},
			"invalid/main.go": {Data: []byte(program + "var _ = undeclared\n")},
		},
	)
	if err != nil {
		t.Fatal(err)
	}
	var built []string
	build := func(dir string, missing []string) error {
		built = append(built, missing...)
		return buildWithProgress(t.Context(), module, dir, "-s -w", "./"+missing[0])
	}
	for _, outputs := range [][]string{{"a"}, {"a", "b"}, {"a", "b"}} {
		if _, err := buildMissing("programs", outputs, build); err != nil {
			t.Fatal(err)
		}
	}
	if !slices.Equal(built, []string{"a", "b"}) {
		t.Errorf("built %q, expected a and b once each", built)
	}
	_, err = buildMissing("programs", []string{"invalid"}, build)
	if err == nil || !strings.Contains(err.Error(), "undeclared") {
		t.Errorf("got %v, expected the compiler's error", err)
	}
}

// A package is compiled once for the servers and the product only if it and all of its imports have the same version in
// both.
func TestServersRequireTheProductsModuleVersions(t *testing.T) {
	productVersions := readModuleVersions(t, "../..")
	sharedCount := 0
	for module, version := range readModuleVersions(t, "../servers") {
		expected, isShared := productVersions[module]
		if !isShared {
			continue
		}
		sharedCount++
		if version != expected {
			t.Errorf(
				"test/servers/go.mod has %s %s, and go.mod has %s: use the later version in both",
				module,
				version,
				expected,
			)
		}
	}
	if sharedCount == 0 {
		t.Error("the two go.mod files have no module in common")
	}
}

// readModuleVersions returns the version of each module that the go.mod in dir requires, after its replace directives.
func readModuleVersions(t *testing.T, dir string) map[string]string {
	t.Helper()
	type module struct{ Path, Version string }
	var gomod struct {
		Require []module
		Replace []struct{ New module }
	}
	output, err := RunCommand(newGoCommand(t.Context(), dir, "mod", "edit", "-json"))
	if err := errors.Join(err, json.Unmarshal([]byte(output), &gomod)); err != nil {
		t.Fatal(err)
	}
	versions := map[string]string{}
	for _, required := range gomod.Require {
		versions[required.Path] = required.Version
	}
	for _, replacement := range gomod.Replace {
		versions[replacement.New.Path] = replacement.New.Version
	}
	return versions
}
