package cli

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/shellquote"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

// The flags that configure a tenant, and those that control a run. A variable can set either kind,
// but never a flag that lifts a guard for one run, such as --adopt or --reconfigure.
const (
	clusterFlagNames = "immutable argocd argocd-context argocd-namespace publish-as"
	tenantFlagNames  = "config source role aws-profile apps apps-dir app-path context namespace " + clusterFlagNames
	runFlagNames     = "version-id version-stage remote branch parallel shard max-rollouts"
)

// applyEnvironment sets each flag that was not given from its TIERSECRET_* variable.
func applyEnvironment(flags *pflag.FlagSet, getenv func(string) string) error {
	conflictingFlags := map[string][]string{
		"version-id": {
			"version-stage",
		},
		"version-stage": {"version-id"},
		"apps":          {"apps-dir"},
		"apps-dir":      {"app-path"},
		"app-path":      {"apps-dir"},
	}
	for name := range strings.FieldsSeq(tenantFlagNames + " " + runFlagNames) {
		variable := "TIERSECRET_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		values := []string{getenv(variable)}
		if flags.Lookup(name) == nil || flags.Changed(name) ||
			slices.ContainsFunc(conflictingFlags[name], flags.Changed) ||
			values[0] == "" {
			continue
		}
		if name == "source" {
			values = trimNames(strings.Split(values[0], ","))
		}
		for _, value := range values {
			if err := flags.Set(name, value); err != nil {
				return usererror.New("%s: %w", variable, err).Hint("correct it, or unset it")
			}
		}
	}
	return nil
}

// formatHintFlags returns the tenant flags that were given, quoted for a shell.
func formatHintFlags(flags *pflag.FlagSet) string {
	var arguments []string
	for name := range strings.FieldsSeq("kubeconfig version-id version-stage allow-unknown-apps " + tenantFlagNames) {
		if !flags.Changed(name) {
			continue
		}
		values := []string{flags.Lookup(name).Value.String()}
		if list, isList := flags.Lookup(name).Value.(pflag.SliceValue); isList && name == "source" {
			values = list.GetSlice()
		} else if isList {
			values = []string{strings.Join(list.GetSlice(), ",")}
		}
		for _, value := range values {
			arguments = append(arguments, strings.TrimSuffix("--"+name+"="+shellquote.Quote(value), "=true"))
		}
	}
	return strings.Join(arguments, " ")
}

// getOptionalFlag returns nil for a flag that was not set, so that the config file's setting applies.
func getOptionalFlag[T any](flags *pflag.FlagSet, name string, get func(string) (T, error)) *T {
	if !flags.Changed(name) {
		return nil
	}
	value, _ := get(name) // it fails only for another type than the flag's
	return &value
}

// trimNames removes surrounding spaces and empty elements. The result is nil only if names is.
func trimNames(names []string) []string {
	for index, name := range names {
		names[index] = strings.TrimSpace(name)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}
