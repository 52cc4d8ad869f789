package appdir

import (
	"bytes"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

// ListChartFiles returns the resolved paths of the files that can affect a build of the chart in dir, apart from the
// values files that the build is given. It omits the other YAML files beside the chart's own, which are typically the
// values of other tenants, unless a template can read them through .Files.
func (r *Repo) ListChartFiles(dir string) ([]string, error) {
	inputs, err := r.ListChartInputs(dir)
	if err != nil {
		return nil, err
	}
	var paths, optionalPaths []string
	for _, input := range inputs {
		err := filepath.WalkDir(input, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.Name() == gitDirectory && entry.IsDir():
				return fs.SkipDir
			case !entry.Type().IsRegular() || entry.Name() == gitDirectory: // inputs has the target of a symlink
			case isFile(filepath.Join(input, ChartFile)) && isOptionalChartFile(FormatRelative(input, path)):
				optionalPaths = append(optionalPaths, path)
			default:
				paths = append(paths, path)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	if slices.ContainsFunc(paths, r.mayReadChartFiles) {
		return append(paths, optionalPaths...), nil
	}
	return paths, nil
}

// isOptionalChartFile reports whether a path, relative to a chart, is that of a YAML file that helm does not load.
func isOptionalChartFile(path string) bool {
	topLevelName, _, _ := strings.Cut(path, "/")
	loadedNames := []string{ChartFile, DefaultValuesFile, "requirements.yaml", "templates", "charts", "crds"}
	return slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(path)) && !slices.Contains(loadedNames, topLevelName)
}

func (r *Repo) mayReadChartFiles(path string) bool {
	data, _ := r.ReadFile(path, yamledit.MaxSize) // the caller reports a file that cannot be read
	return bytes.Contains(data, []byte(".Files"))
}
