package config

import (
	"os"
	"path/filepath"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

// validateNoConfigIgnored rejects a run without a config where the user is likely to expect one. Such a run would skip
// the config's checks and health checks.
func validateNoConfigIgnored() error {
	if _, err := os.Stat("tiersecret.yml"); err == nil {
		return usererror.New("tiersecret.yml would be ignored").Hint("rename it to %s", DefaultName)
	}
	if path := findConfigInCheckout(); path != "" {
		return usererror.New("%s would be ignored, because it is not in the working directory", path).
			Hint("run the command in its directory, or pass --config %s", path)
	}
	return nil
}

// findConfigInCheckout returns the relative path of the nearest config above the working directory, or "" if its Git
// checkout has none.
func findConfigInCheckout() string {
	directory, err := os.Getwd()
	if err == nil {
		directory, err = filepath.EvalSymlinks(directory)
	}
	nearest := ""
	for prefix := ""; err == nil && directory != filepath.Dir(directory); prefix += "../" {
		if nearest == "" && pathExists(filepath.Join(directory, DefaultName)) {
			nearest = prefix + DefaultName
		}
		if pathExists(filepath.Join(directory, ".git")) {
			return nearest
		}
		directory = filepath.Dir(directory)
	}
	return ""
}

func pathExists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
