package render

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/shellquote"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/tempdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/chart"
)

// LoadChart reads the chart in directory, and fetches each missing dependency once for all of the Builder's builds.
func (b *Builder) LoadChart(ctx context.Context, repo *appdir.Repo, directory string) (*chart.Chart, error) {
	loaded, err := chart.Load(repo, directory)
	if err != nil {
		return nil, err
	}
	command := "helm dependency update " + shellquote.Quote(appdir.FormatRelative(repo.Root(), loaded.Directory))
	archives := make([][]byte, len(loaded.Missing))
	for index, dependency := range loaded.Missing {
		cause := usererror.New(
			"%s: %w: its dependency %q is not in charts/ in the version %q",
			directory, ErrChartBuild, dependency.Name, dependency.Version,
		)
		if !dependency.IsRemote() {
			return nil, cause.Hint(
				"set its repository to file:// and an existing directory, or to a URL, and run `%s`",
				command,
			)
		}
		archives[index], err = b.archives.Get(dependency, func() ([]byte, error) {
			return fetchDependency(ctx, directory, dependency)
		})
		if err != nil {
			return nil, usererror.New("%w, and cannot be fetched: %w", cause, err).Hint("run `%s`", command)
		}
	}
	return loaded.WithArchives(archives)
}

// fetchDependency returns a packaged chart for the chart in the directory dependent, which it does not change.
// It uses the user's Helm repositories, which have the credentials.
func fetchDependency(ctx context.Context, dependent string, dependency chart.Dependency) ([]byte, error) {
	directory, err := tempdir.Create()
	if err != nil {
		return nil, err
	}
	defer directory.Remove()
	metadata, err := json.Marshal(struct {
		APIVersion   string             `json:"apiVersion"`
		Name         string             `json:"name"`
		Version      string             `json:"version"`
		Dependencies []chart.Dependency `json:"dependencies"`
	}{"v2", "dependent", "1.0.0", []chart.Dependency{dependency}})
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(directory.Path, appdir.ChartFile), metadata, 0o600); err != nil {
		return nil, err
	}
	if _, err := (program{name: "helm", dir: dependent}).run(ctx, "dependency", "update", directory.Path); err != nil {
		return nil, err
	}
	charts := filepath.Join(directory.Path, "charts")
	entries, err := os.ReadDir(charts)
	if err != nil || len(entries) == 0 {
		return nil, usererror.New("helm downloaded no archive")
	}
	return os.ReadFile(filepath.Join(charts, entries[0].Name()))
}
