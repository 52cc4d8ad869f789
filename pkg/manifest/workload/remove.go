package workload

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// planRemoval returns the changes that remove the injection. Other references
// to the app's Secret are the user's, and keep their last name.
func (r planner) planRemoval(inventory Inventory) ([]Change, error) {
	candidates, _, err := partitionByInjectAnnotation(r.listWorkloads(inventory))
	if err != nil {
		return nil, err
	}
	var changes []Change
	for _, w := range candidates {
		hasReferenceHash := len(r.listReferences(w)) > 0 && (len(r.listHashes(w)) > 0 || r.AcceptsEquivalents) &&
			!slices.ContainsFunc(w.listAllContainers(), r.setsVariable)
		if !r.isInjected(w) && !hasReferenceHash || r.keepsManifest(w) {
			continue
		}
		if err := r.checkNamespace(w); err != nil {
			return nil, err
		}
		change := Change{Workload: w, IsTarget: !hasReferenceHash}
		r.setAnnotations(&change, "", naming.FormatSpringJSON)
		existing := r.findInjection(w)
		for _, container := range w.listAllContainers() {
			entries := existing.listEntries(container)
			if env := entries.env; len(env) > 1 && env[0].Get("name").Is(env[1].Get("name").Text()) {
				return nil, newDuplicateVariableError(env[1])
			}
			change.setEntries(container, entries, desiredEntries{})
		}
		if err := existing.setVolume(&change); err != nil {
			return nil, err
		}
		r.completeJob(&change)
		changes = append(changes, change)
	}
	return changes, nil
}
