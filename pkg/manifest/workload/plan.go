package workload

import (
	"cmp"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// Change is the set of edits of one workload.
type Change struct {
	Workload Workload
	// Edits apply to the workload's file. There are none if the workload is up to date.
	Edits []yamledit.Edit
	// IsTarget is true if the workload is injected, and false if it only references the app's Secret in another way.
	IsTarget bool
	// IsFirstInjection is true if a target gains its first injected entry or the hash annotation.
	IsFirstInjection bool
	// Pin is set for a Job that is to keep the Secret that Edits give it.
	Pin naming.JobPin
}

func (c *Change) setText(node *yamledit.Node, text string) {
	if !node.Is(text) {
		c.Edits = append(c.Edits, node.Set(text))
	}
}

// GroupEditsByFile returns the edits of changes for each file, in order.
func GroupEditsByFile(changes []Change) map[*yamledit.File][]yamledit.Edit {
	edits := map[*yamledit.File][]yamledit.Edit{}
	for _, change := range changes {
		file := change.Workload.Object.File()
		edits[file] = append(edits[file], change.Edits...)
	}
	return edits
}

// Plan returns the changes for each of requests, which are the apps that share inventory. An app with
// config has a change for each target, and for each other workload that references its Secret.
// An app without config has one for each workload whose injection is removed.
func Plan(inventory Inventory, requests ...Request) ([][]Change, error) {
	changes := make([][]Change, len(requests))
	// owners maps a workload's manifest to the app whose hash it carries.
	owners := map[*yamledit.Node]string{}
	for i, request := range requests {
		var err error
		if request.HasConfig() {
			changes[i], err = planner{request}.planTargets(inventory)
		} else {
			changes[i], err = planner{request}.planRemoval(inventory)
		}
		if err != nil {
			return nil, err
		}
		for _, change := range changes[i] {
			if other := owners[change.Workload.Object]; other != "" {
				return nil, usererror.New("%s: %s is selected by both %s and %s", change.Workload.Object.Position(), change.Workload, other, request.App).
					Hint("set a different workload for each app in appOverrides")
			}
			owners[change.Workload.Object] = request.App
		}
	}
	for i, request := range requests {
		if request.HasConfig() {
			references, err := planner{request}.planReferences(inventory, owners)
			if err != nil {
				return nil, err
			}
			changes[i] = append(changes[i], references...)
		}
	}
	return changes, nil
}

// planner computes the edits that bring an app's workloads to its Request.
type planner struct{ Request }

func (r planner) planTargets(inventory Inventory) ([]Change, error) {
	targets, err := r.selectTargets(r.listWorkloads(inventory))
	if err != nil {
		return nil, err
	}
	changes := make([]Change, len(targets))
	for i, target := range targets {
		changes[i], err = r.applyPin(target).planTarget(target, inventory.envSources)
		if err != nil {
			return nil, err
		}
	}
	return changes, nil
}

func (r planner) planTarget(w Workload, envSources []envSource) (Change, error) {
	if err := r.checkInjectable(w); err != nil {
		return Change{}, err
	}
	containers, err := r.selectContainers(w)
	if err != nil {
		return Change{}, err
	}
	change := Change{Workload: w, IsTarget: true}
	if r.keepsManifest(w) {
		return change, nil
	}
	existing := r.findInjection(w)
	if err := existing.checkNotForeign(); err != nil {
		return Change{}, err
	}
	// A hash on an immutable template would rerun the Job for each value, also with a fixed Secret name.
	hash := r.findHash(w)
	if !w.hasImmutableTemplate() {
		hash = r.Hash
		change.IsFirstInjection = len(r.listHashes(w)) == 0
	}
	r.setAnnotations(&change, hash, r.Projection.Format)
	var errs []error
	for _, reference := range r.listReferences(w) {
		if !reference.isInjected {
			errs = append(errs, r.updateReference(&change, reference))
		}
	}
	for _, container := range containers {
		errs = append(errs, existing.injectContainer(&change, container, envSources))
	}
	if err := cmp.Or(append(errs, existing.setVolume(&change))...); err != nil {
		return Change{}, err
	}
	r.completeJob(&change)
	return change, nil
}

// planReferences returns a change for each workload that references the app's Secret and is not one of its targets.
func (r planner) planReferences(inventory Inventory, owners map[*yamledit.Node]string) ([]Change, error) {
	// A missing hash is added only together with a new value, so that it never causes a rollout by itself.
	isChanged := r.IsChanged || r.ReadInjection(inventory) != naming.Injection{Secret: r.Secret, Hash: r.Hash}
	var changes []Change
	for _, w := range r.listWorkloads(inventory) {
		references := r.listReferences(w)
		if len(references) == 0 || owners[w.Object] == r.App || r.checkNamespace(w) != nil {
			continue
		}
		change := Change{Workload: w}
		if r.keepsManifest(w) {
			changes = append(changes, change)
			continue
		}
		isEditable := !w.HasUnknownKind() && !w.hasImmutableTemplate() && !w.isOptedOut()
		acceptsHash := owners[w.Object] == "" && isEditable &&
			!slices.ContainsFunc(w.listAllContainers(), r.setsVariable)
		if acceptsHash && (isChanged || len(r.listHashes(w)) > 0) {
			owners[w.Object] = r.App
			r.setAnnotations(&change, r.Hash, naming.Format(getAnnotation(w.template, naming.FormatAnnotation).Text()))
		}
		for _, reference := range references {
			if err := r.applyPin(w).updateReference(&change, reference); err != nil {
				return nil, err
			}
		}
		r.applyPin(w).completeJob(&change)
		changes = append(changes, change)
	}
	return changes, nil
}
