package plan

import (
	"maps"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

// Draft is the part of a plan that precedes the deliveries' own plans, and what those are made from.
type Draft struct {
	// DesiredSecrets has the Secret that each selected app should have, sorted by app.
	DesiredSecrets []DesiredSecret
	// Specs has the injection of each desired Secret that will hold its value once the plan is applied.
	Specs []naming.InjectionSpec
	// NewProjections are those of Specs that are about to be written, and that have another format or files.
	NewProjections []naming.InjectionSpec
	// ConfigConflict is set for a preview whose configuration conflicts with the recorded one, which no run would
	// record.
	ConfigConflict error
}

// Prepare applies the guards that need no delivery, and names each app's Secret.
func Prepare(in Input) (Draft, error) {
	var draft Draft
	if err := validateConfig(in); err != nil && in.Operation.IsPreview() {
		draft.ConfigConflict = err
	} else if err != nil {
		return Draft{}, err
	}
	if err := validateAppNames(in); err != nil {
		return Draft{}, err
	}
	schemeChanged := hasSchemeChanged(in, draft)
	var apps []string
	var deliverable []DesiredSecret
	for _, app := range slices.Sorted(maps.Keys(in.Resolution.Values)) {
		if !in.selects(app) {
			continue
		}
		desired := selectDesiredSecret(in, app, schemeChanged)
		draft.DesiredSecrets = append(draft.DesiredSecrets, desired)
		if !isSkipped(in, desired) {
			apps, deliverable = append(apps, app), append(deliverable, desired)
		}
	}
	draft.Specs = in.Snapshot.BuildSpecs(apps)
	for index, desired := range deliverable {
		spec := &draft.Specs[index]
		spec.Secret = desired.Injection.Secret
		spec.Hash = desired.Injection.Hash
		spec.Projection = getProjection(in, desired)
		current := in.getSecrets().GetCurrent(desired.App)
		isWritten := in.Resolution.DeliversEdits && in.Operation.Kind.WritesSecrets() &&
			(current == nil || current.Hash != spec.Hash)
		if isWritten && !spec.Projection.IsZero() {
			draft.NewProjections = append(draft.NewProjections, *spec)
		}
	}
	return draft, nil
}

// getProjection returns the projection of the desired Secret's hash. If only a Secret has the value, it is that Secret's.
func getProjection(in Input, desired DesiredSecret) naming.Projection {
	if existing := in.getSecrets().Get(desired.Injection.Secret); desired.Value.IsEmpty() && existing != nil {
		return existing.Value.Projection
	}
	return desired.Value.Projection
}

// isSkipped reports whether operation.Heal excludes the desired Secret, because writing it could undo a pinned run.
func isSkipped(in Input, desired DesiredSecret) bool {
	if in.Operation.Kind != operation.Heal {
		return false
	}
	current := in.getSecrets().GetCurrent(desired.App)
	if current == nil {
		return true
	}
	isCurrent := current.Name == desired.Injection.Secret && current.Hash == desired.Injection.Hash
	return !isCurrent && in.getLatest().IsPinned && !hasNewerVersion(in.Resolution.Revision.Sources, current)
}

// hasNewerVersion reports whether every source version that differs from the Secret's was created after the Secret
// last changed. Writing such a value cannot undo a pinned run, even if only one of several tiers was pinned.
func hasNewerVersion(versions source.Versions, current *secret.Observed) bool {
	newVersions := slices.DeleteFunc(slices.Clone(versions), func(version source.Version) bool {
		return slices.Contains(current.Versions, version.GetLabel())
	})
	isOlder := func(version source.Version) bool { return !version.CreatedAt.After(current.History.GetLatestTime()) }
	return len(current.History) > 0 && len(newVersions) > 0 && !slices.ContainsFunc(newVersions, isOlder)
}
