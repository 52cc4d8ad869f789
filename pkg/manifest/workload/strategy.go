package workload

import (
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// strategy is how one format puts the app's value into a container's environment.
// Files are mounted alike in all formats.
type strategy interface {
	// listDesired returns the entries that the format needs.
	listDesired() desiredEntries
	// prepare rejects a container whose own entries conflict with the format. It removes from desired what the
	// container's own entries already provide, and adds to existing those that the injection replaces.
	prepare(container *yamledit.Node, envSources []envSource, existing *injectedEntries, desired *desiredEntries) error
}

// desiredEntries are the items that the injection needs in a container's lists.
type desiredEntries struct{ env, envFrom, volumeMounts []yamledit.Map }

func (r Request) selectStrategy() strategy {
	switch r.Projection.Format {
	case naming.FormatSpringJSON:
		return springStrategy{r}
	case naming.FormatEnv:
		return envStrategy{r}
	default:
		return mountOnlyStrategy{}
	}
}

// mountOnlyStrategy is that of the formats that set no variable.
type mountOnlyStrategy struct{}

func (mountOnlyStrategy) listDesired() desiredEntries { return desiredEntries{} }

func (mountOnlyStrategy) prepare(*yamledit.Node, []envSource, *injectedEntries, *desiredEntries) error {
	return nil
}

func (r Request) listDesiredEntries() desiredEntries {
	desired := r.selectStrategy().listDesired()
	for _, mountPath := range r.Projection.ListMountPaths() {
		desired.volumeMounts = append(desired.volumeMounts, newMountEntry(mountPath))
	}
	return desired
}

// injectContainer adds the edits after which container has the entries of the app's format, and none of another.
func (p podInjection) injectContainer(change *Change, container *yamledit.Node, envSources []envSource) error {
	existing := p.listEntries(container)
	desired := p.request.listDesiredEntries()
	if err := p.request.selectStrategy().prepare(container, envSources, &existing, &desired); err != nil {
		return err
	}
	if p.request.hasEquivalentVariables(container, envSources) {
		existing.env, existing.envFrom, desired.env, desired.envFrom = nil, nil, nil, nil
	}
	if err := p.checkMounts(container); err != nil {
		return err
	}
	existingCount := len(existing.env) + len(existing.envFrom) + len(existing.volumeMounts)
	desiredCount := len(desired.env) + len(desired.envFrom) + len(desired.volumeMounts)
	if existingCount == 0 && desiredCount > 0 {
		change.IsFirstInjection = true
	}
	change.setEntries(container, existing, desired)
	return nil
}

func (c *Change) setEntries(container *yamledit.Node, existing injectedEntries, desired desiredEntries) {
	// At index 0 of env, a variable is visible to $(VARIABLE) in every other entry.
	// In envFrom, the last entry takes precedence.
	c.setItems(container, container.Get("env").Prepend, existing.env, desired.env, "name")
	c.setItems(container, container.Get("envFrom").Append, existing.envFrom, desired.envFrom, "prefix")
	c.setItems(
		container, container.Get("volumeMounts").Append, existing.volumeMounts, desired.volumeMounts, "mountPath",
	)
}
