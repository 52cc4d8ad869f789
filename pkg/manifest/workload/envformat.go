package workload

import (
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

const removeShadowHint = "remove it there and keep the value in the tenant's document, or set the key to null in the app's block"

// envStrategy injects one envFrom entry or, if the Secret also has files, one env entry for each variable.
type envStrategy struct{ Request }

func (s envStrategy) listDesired() desiredEntries {
	if s.Projection.UsesEnvFrom() {
		return desiredEntries{
			envFrom: []yamledit.Map{
				{{Name: "secretRef", Value: yamledit.Map{{Name: "name", Value: yamledit.Text(s.Secret)}}}},
			},
		}
	}
	var desired desiredEntries
	for _, name := range s.Projection.Variables {
		desired.env = append(desired.env, s.newVariableEntry(name, name))
	}
	return desired
}

func (s envStrategy) prepare(
	container *yamledit.Node,
	envSources []envSource,
	existing *injectedEntries,
	desired *desiredEntries,
) error {
	for _, entry := range container.Get("env").Items() {
		name := entry.Get("name").Text()
		ref := getSecretKeyRef(entry)
		switch _, isVariable := slices.BinarySearch(s.Projection.Variables, name); {
		case !isVariable || slices.ContainsFunc(existing.env, entry.IsSameNode):
		case !isLiteral(entry) && ref.Get("key").Is(name) && s.Owns(ref.Get("name").Text()):
			// This is the user's own reference to the same value.
			desired.env = filter(desired.env, func(other yamledit.Map) bool { return other.GetText("name") != name })
		default:
			return newConflictError(
				"%s: the container's env sets %s, which would shadow the variable from the config of %s",
				entry.Position(),
				name,
				s.App,
			).
				Hint(removeShadowHint)
		}
	}
	entries := container.Get("envFrom").Items()
	for index, entry := range slices.Backward(entries) {
		hasPrefix := entry.Get("prefix").Text() != ""
		if s.Projection.UsesEnvFrom() && !hasPrefix && s.Owns(getEnvFromSecretName(entry).Text()) {
			if len(existing.envFrom) == 0 {
				// This is the user's own entry, which follows the Secret's name as any reference does.
				desired.envFrom = nil
			}
			return s.checkLaterEnvFrom(entries[index+1:], envSources)
		}
	}
	return nil
}

// checkLaterEnvFrom rejects a ConfigMap or Secret of the manifests that takes precedence over the app's Secret for a
// variable.
func (s envStrategy) checkLaterEnvFrom(entries []*yamledit.Node, envSources []envSource) error {
	for _, entry := range entries {
		for _, name := range s.Projection.Variables {
			if source, position := findEnvFromDefinition(entry, name, envSources); position != "" {
				return newConflictError(
					"%s: %s %q sets %s, which would shadow the variable from the config of %s, because %s reads it after the app's Secret",
					position,
					source.kind,
					source.name,
					name,
					s.App,
					entry.Position(),
				).Hint("move the app's Secret to the end of envFrom, or " + removeShadowHint)
			}
		}
	}
	return nil
}

// findEnvFromDefinition returns where the object that an envFrom entry reads defines the variable. position is "" if it
// does not.
func findEnvFromDefinition(
	entry *yamledit.Node,
	variable string,
	envSources []envSource,
) (_ envSource, position string) {
	key, hasPrefix := strings.CutPrefix(variable, entry.Get("prefix").Text())
	for _, source := range envSources {
		ref := entry.Get("configMapRef")
		if source.kind == "Secret" {
			ref = entry.Get("secretRef")
		}
		if position := source.keyPositions[key]; hasPrefix && position != "" && ref.Get("name").Is(source.name) {
			return source, position
		}
	}
	return envSource{}, ""
}
