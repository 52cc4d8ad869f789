package workload

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// Entries are the list items from which an injection is made.
type Entries struct {
	// Env and EnvFrom are alternatives. Both are empty if the format sets no variable, and EnvFrom is empty if it
	// would set other variables than Env.
	Env, EnvFrom          []yamledit.Map
	VolumeMounts, Volumes []yamledit.Map
}

// ListEntries returns the entries of the app's injection, which has none if the app has no config.
func (r Request) ListEntries() Entries {
	if !r.HasConfig() {
		return Entries{}
	}
	entries := Entries{VolumeMounts: r.listDesiredEntries().volumeMounts, Volumes: r.listDesiredVolumes()}
	isSpringJSON := r.Projection.Format == naming.FormatSpringJSON
	if isSpringJSON {
		entries.Env = append(entries.Env, r.newVariableEntry(r.Scheme.Env, r.Scheme.Key))
	}
	for _, name := range r.Projection.Variables {
		entries.Env = append(entries.Env, r.newVariableEntry(name, name))
	}
	if r.Projection.UsesEnvFrom() || r.Projection.IsZero() && r.Scheme.Env == r.Scheme.Key {
		entries.EnvFrom = []yamledit.Map{
			{{Name: "secretRef", Value: yamledit.Map{{Name: "name", Value: yamledit.Text(r.Secret)}}}},
		}
	}
	return entries
}

// NeedsAnnotations reports whether a pod template must gain the annotations. A Secret whose name has the hash rolls
// out the workload without them.
func (r Request) NeedsAnnotations() bool {
	return !r.AcceptsEquivalents || r.Secret == r.Scheme.FormatFixedName(r.Tenant, r.App)
}

// hasEquivalentVariables reports whether the container gets the app's variables through envFrom where the format uses
// env, or the reverse.
func (r Request) hasEquivalentVariables(container *yamledit.Node, envSources []envSource) bool {
	if !r.AcceptsEquivalents || len(r.ListEntries().EnvFrom) == 0 {
		return false
	}
	envFrom := container.Get("envFrom").Items()
	index := slices.IndexFunc(envFrom, func(entry *yamledit.Node) bool {
		return entry.Get("prefix").Text() == "" && getEnvFromSecretName(entry).Is(r.Secret)
	})
	if r.Projection.IsZero() {
		return index >= 0 && !r.setsVariable(container) &&
			!slices.ContainsFunc(envFrom[index+1:], func(entry *yamledit.Node) bool {
				_, position := findEnvFromDefinition(entry, r.Scheme.Env, envSources)
				return position != ""
			})
	}
	var provided []string
	for _, entry := range container.Get("env").Items() {
		name, reference := entry.Get("name").Text(), getSecretKeyRef(entry)
		if reference.Get("name").Is(r.Secret) && reference.Get("key").Is(name) {
			provided = append(provided, name)
		}
	}
	return index < 0 && slices.Equal(slices.Sorted(slices.Values(provided)), r.Projection.Variables)
}
