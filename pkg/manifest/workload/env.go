package workload

import (
	"errors"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// ErrForeignSecret is wrapped by the error for an injection of another app or tenant.
var ErrForeignSecret = errors.New("does not belong to")

const moveToDocumentHint = "move those settings into the tenant's document, and remove the entry"

// listVariableEntries returns the container's env entries for the current variable, whatever their source.
func (r Request) listVariableEntries(container *yamledit.Node) []*yamledit.Node {
	return filter(container.Get("env").Items(), func(entry *yamledit.Node) bool {
		return entry.Get("name").Text() == r.Scheme.Env
	})
}

func (r Request) setsVariable(container *yamledit.Node) bool {
	return len(r.listVariableEntries(container)) > 0
}

func getSecretKeyRef(entry *yamledit.Node) *yamledit.Node {
	return entry.GetPath("valueFrom", "secretKeyRef")
}

func isLiteral(entry *yamledit.Node) bool {
	value := entry.Get("value")
	return entry.Get("valueFrom").IsNull() || !value.IsNull() && !value.Is("")
}

func (r Request) newVariableEntry(name, key string) yamledit.Map {
	ref := yamledit.Map{
		{Name: "name", Value: yamledit.Text(r.Secret)},
		{Name: "key", Value: yamledit.Text(key)},
	}
	return yamledit.Map{
		{Name: "name", Value: yamledit.Text(name)},
		{Name: "valueFrom", Value: yamledit.Map{{Name: "secretKeyRef", Value: ref}}},
	}
}

// springStrategy injects one env entry, whose value is the app's JSON.
type springStrategy struct{ Request }

func (s springStrategy) listDesired() desiredEntries {
	return desiredEntries{env: []yamledit.Map{s.newVariableEntry(s.Scheme.Env, s.Scheme.Key)}}
}

func (s springStrategy) prepare(
	container *yamledit.Node,
	envSources []envSource,
	existing *injectedEntries,
	_ *desiredEntries,
) error {
	switch entries := s.listVariableEntries(container); {
	case len(entries) > 1:
		return newDuplicateVariableError(entries[1])
	case len(entries) == 1:
		if !slices.ContainsFunc(existing.env, entries[0].IsSameNode) {
			existing.env = append(existing.env, entries[0])
		}
		return s.CheckReplaceable(entries[0])
	case len(existing.env) == 0:
		return s.checkEnvFrom(container, envSources)
	default:
		return nil
	}
}

// CheckReplaceable rejects an entry that takes the variable from anything but the app's Secret or, with Adopt, another
// Secret.
func (r Request) CheckReplaceable(entry *yamledit.Node) error {
	secretName := getSecretKeyRef(entry).Get("name")
	switch {
	case isLiteral(entry):
		return usererror.New("%s: %s is set to a literal value", entry.Position(), r.Scheme.Env).
			Hint(moveToDocumentHint)
	case secretName.Text() == "":
		return usererror.New("%s: %s comes from something other than a Secret", entry.Position(), r.Scheme.Env).
			Hint(moveToDocumentHint)
	}
	return r.CheckSecretName(secretName)
}

// CheckSecretName rejects a node that names a Secret other than the app's own, unless Adopt is set.
func (r Request) CheckSecretName(node *yamledit.Node) error {
	if r.Adopt || node.Text() == "" || r.Owns(node.Text()) {
		return nil
	}
	subject := r.Scheme.Env
	if r.Projection.Format != naming.FormatSpringJSON {
		subject = "the config"
	}
	return usererror.New("%s: %s comes from the Secret %q, which %w app %s of tenant %s", node.Position(), subject, node.Text(), ErrForeignSecret, r.App, r.Tenant).
		Hint("if these are the correct files, --adopt (in Argo CD, the parameter adopt) replaces it with %s", r.Secret)
}

// checkEnvFrom rejects a container that gets the variable through envFrom, because a new env entry would shadow it.
func (r Request) checkEnvFrom(container *yamledit.Node, envSources []envSource) error {
	for _, entry := range container.Get("envFrom").Items() {
		if source, position := findEnvFromDefinition(entry, r.Scheme.Env, envSources); position != "" {
			return usererror.New("%s: %s is set to a literal value in %s %q, which %s reads through envFrom",
				position, r.Scheme.Env, source.kind, source.name, entry.Position()).Hint(moveToDocumentHint)
		}
	}
	return nil
}

func newDuplicateVariableError(entry *yamledit.Node) error {
	return usererror.New("%s: the container sets %s twice", entry.Position(), entry.Get("name").Text()).
		Hint("remove one of the entries")
}
