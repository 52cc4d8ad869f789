package plugin

import (
	"os"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/render"
)

// expandVariables expands the ARGOCD_APP_* variables in the settings in which Argo CD's native sources do.
// Any other variable expands to "", as it does there, so the sidecar's environment never reaches a manifest.
func expandVariables(opts *render.Options, getenv func(string) string) {
	lookup := func(name string) string {
		switch {
		case name == "$":
			return name
		case isApplicationVariable(name):
			return getenv(name)
		}
		return ""
	}
	for _, list := range [][]string{opts.ValuesFiles, opts.Images} {
		for i, text := range list {
			list[i] = os.Expand(text, lookup)
		}
	}
	for _, values := range []map[string]string{opts.Set, opts.SetString} {
		for key, text := range values {
			values[key] = os.Expand(text, lookup)
		}
	}
}

func isApplicationVariable(name string) bool {
	return strings.HasPrefix(name, "ARGOCD_APP_") && name != "ARGOCD_APP_PARAMETERS"
}

// checkValuesFiles rejects a variable that would expand to "" and so select another file, such as the $values of a
// multi-source Application.
func checkValuesFiles(files []string) (err error) {
	for _, file := range files {
		os.Expand(file, func(name string) string {
			if name != "$" && !isApplicationVariable(name) && err == nil {
				err = usererror.New("values-files entry %q uses $%s, which the plugin cannot resolve", file, name).
					Hint("Argo CD gives a plugin only its own source; put the file in that repository, and write its path after a slash")
			}
			return ""
		})
	}
	return err
}
