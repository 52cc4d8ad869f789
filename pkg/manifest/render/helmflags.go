package render

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
)

// buildTemplateFlags joins each value to its flag with =, so that no value can be parsed as a flag.
func buildTemplateFlags(repo *appdir.Repo, source appdir.Source, opts Options) ([]string, error) {
	resolved, err := repo.Resolve(source.Path)
	if err != nil {
		return nil, err
	}
	// Helm evaluates the name as a template, which could read the environment.
	release := cmp.Or(opts.ReleaseName, filepath.Base(resolved))
	if strings.Trim(release, "abcdefghijklmnopqrstuvwxyz0123456789.-") != "" {
		return nil, usererror.New("%q cannot be the name of a Helm release", release).
			Hint("use lower-case letters, digits, dashes and dots")
	}
	args := []string{"--name-template=" + release}
	if opts.Namespace != "" {
		args = append(args, "--namespace="+opts.Namespace)
	}
	args = slices.Concat(
		args,
		formatCapabilityFlags("--", opts),
		formatSetFlags("--set", opts.Set),
		formatSetFlags("--set-string", opts.SetString),
	)

	valuesFiles, err := resolveValuesFiles(repo, resolved, source.Values.Files, opts)
	if err != nil {
		return nil, err
	}
	for _, path := range valuesFiles {
		// Helm parses the flag as CSV, in which an unquoted comma separates paths.
		args = append(args, `--values="`+strings.ReplaceAll(path, `"`, `""`)+`"`)
	}
	for _, option := range []struct {
		flag      string
		isEnabled bool
	}{
		{"--values=-", opts.Values != ""},
		{"--include-crds", !opts.SkipCRDs},
		{"--skip-tests", opts.SkipTests},
		{"--skip-schema-validation", opts.SkipSchemaValidation},
	} {
		if option.isEnabled {
			args = append(args, option.flag)
		}
	}
	return args, nil
}

func formatCapabilityFlags(prefix string, opts Options) []string {
	var flags []string
	if opts.KubeVersion != "" {
		flags = append(flags, prefix+"kube-version="+opts.KubeVersion)
	}
	for _, version := range opts.APIVersions {
		flags = append(flags, prefix+"api-versions="+version)
	}
	return flags
}

// formatSetFlags escapes commas as Argo CD does: everywhere except in a {list}.
func formatSetFlags(flag string, values map[string]string) []string {
	escape := strings.NewReplacer(`\,`, `\,`, `,`, `\,`)
	var flags []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		value := values[key]
		if !strings.HasPrefix(value, "{") || !strings.HasSuffix(value, "}") {
			value = escape.Replace(value)
		}
		flags = append(flags, flag+"="+key+"="+value)
	}
	return flags
}
