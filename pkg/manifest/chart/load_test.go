package chart_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/testtree"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/chart"
)

func formatMetadata(name, version, dependencies string) string {
	return fmt.Sprintf("{name: %s, version: %s, dependencies: [%s]}", name, version, dependencies)
}

// packageChart returns an archive of the chart sub.
func packageChart(t *testing.T, version string) string {
	t.Helper()
	var archive bytes.Buffer
	compressor := gzip.NewWriter(&archive)
	writer := tar.NewWriter(compressor)
	metadata := formatMetadata("sub", version, "")
	headerErr := writer.WriteHeader(&tar.Header{Name: "sub/Chart.yaml", Size: int64(len(metadata))})
	_, err := writer.Write([]byte(metadata))
	if err := errors.Join(headerErr, err, writer.Close(), compressor.Close()); err != nil {
		t.Fatal(err)
	}
	return archive.String()
}

// describeChart returns each subchart's key, version and origin, then the missing dependencies; or the error.
func describeChart(t *testing.T) string {
	t.Helper()
	repo, err := appdir.OpenRepo(".")
	if err != nil {
		t.Fatal(err)
	}
	loaded, err := chart.Load(repo, "web")
	if err != nil {
		return err.Error()
	}
	var parts []string
	for scope := range loaded.IterateScopes() {
		origin := "archive"
		if scope.Directory != "" {
			origin = appdir.FormatRelative(repo.Root(), scope.Directory)
		}
		parts = append(parts, strings.Join(scope.Prefix, ".")+" "+scope.Version+" from "+origin)
	}
	for _, dependency := range loaded.Missing {
		parts = append(parts, "missing "+dependency.Version)
	}
	return strings.Join(parts[1:], ", ")
}

func TestLoadSelectsTheCurrentCopyOfEachDependency(t *testing.T) {
	const local, remote = "repository: 'file://../sub'", "repository: 'oci://registry.invalid'"
	const archivePath = "web/charts/sub.tgz"
	archive, source := packageChart(t, "1.0.0"), formatMetadata("sub", "1.0.0", "")
	for name, test := range map[string]struct {
		dependency string
		files      testtree.Files
		expected   string
	}{
		"directory before archive": {local, testtree.Files{"sub/Chart.yaml": source, archivePath: archive}, "sub 1.0.0 from sub"},
		"alias":                    {local + ", alias: a", testtree.Files{"sub/Chart.yaml": source}, "a 1.0.0 from sub"},
		"archive of the required version": {
			local + ", version: 1.0.0", testtree.Files{"sub/Chart.yaml": formatMetadata("sub", "2.0.0", ""), archivePath: archive}, "sub 1.0.0 from archive",
		},
		"archive without its directory": {local, testtree.Files{archivePath: archive}, "sub 1.0.0 from archive"},
		"remote range":                  {remote + ", version: 1.x", testtree.Files{archivePath: archive}, "sub 1.0.0 from archive"},
		"outdated remote archive":       {remote + ", version: 1.1.0", testtree.Files{archivePath: archive}, "missing 1.1.0"},
		"archive behind the lock file": {
			remote + ", version: 1.x", testtree.Files{archivePath: archive, "web/Chart.lock": "dependencies: [{name: sub, version: 1.2.0}]"}, "missing 1.2.0",
		},
		"cycle": {
			local, testtree.Files{"sub/Chart.yaml": formatMetadata("sub", "1.0.0", "{name: web, repository: 'file://../web'}")}, "web depends on itself",
		},
		"symlink cycle":   {remote, testtree.Files{"web/templates/loop": "-> ."}, "is a symlink to a directory that contains it"},
		"corrupt archive": {remote, testtree.Files{archivePath: archive[:20]}, "is not a packaged chart"},
	} {
		t.Run(name, func(t *testing.T) {
			test.files["web/Chart.yaml"] = formatMetadata("web", "1.0.0", "{name: sub, "+test.dependency+"}")
			testtree.CreateAndChdir(t, test.files)
			if actual := describeChart(t); !strings.Contains(actual, test.expected) || strings.Contains(actual, ", ") {
				t.Errorf("got %q, expected %q", actual, test.expected)
			}
		})
	}
}
