package render

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/tempdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
)

// fetchDependencies populates charts/. It tries the user's Helm repositories first, because they have the credentials.
// If a lock file requires repositories that are not declared, it declares them in a temporary configuration.
func fetchDependencies(ctx context.Context, repo *appdir.Repo, dir string) error {
	helm := program{name: "helm", dir: dir}
	_, err := helm.run(ctx, "dependency", "build")
	if err == nil || !strings.Contains(err.Error(), "no repository definition") {
		return err
	}
	sources, err := repo.ListDependencyRepositories(dir)
	if err != nil {
		return err
	}
	home, err := tempdir.Create()
	if err != nil {
		return err
	}
	defer home.Remove()
	helm.env = []string{
		"HELM_REPOSITORY_CONFIG=" + filepath.Join(home.Path, "repositories.yaml"),
		"HELM_REPOSITORY_CACHE=" + home.Path,
	}
	for i, source := range sources {
		if strings.HasPrefix(source, "https://") || strings.HasPrefix(source, "http://") {
			if _, err := helm.run(ctx, "repo", "add", "--", fmt.Sprint("dependency-", i), source); err != nil {
				return err
			}
		}
	}
	_, err = helm.run(ctx, "dependency", "build")
	return err
}
