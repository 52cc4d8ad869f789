package stamp

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

// selectMethod decides from the source files whether and how the app's injection changes.
func (p *appPlan) selectMethod() error {
	if p.source.Kind == appdir.KindHelm {
		return p.selectValues()
	}
	if p.patch.exists() {
		return p.selectPatch()
	}
	changes, err := workload.Plan(p.scan.inventory, p.request)
	acceptsPatch := p.patch.host != nil && p.request.HasConfig()
	// Only a build shows the workloads of such a source reliably.
	needsBuild := acceptsPatch && (p.scan.hasPatches() || p.scan.incompleteErr != nil || p.patch.host.HasPatches())
	if err != nil {
		if needsBuild {
			return p.selectPatch()
		}
		return err
	}
	p.changes = changes[0]
	p.edit.Note = p.request.DescribeSkipped(p.scan.inventory, changes[0], p.app.ListSharingApps())
	switch {
	case len(p.changes) == 0 && acceptsPatch && p.scan.incompleteErr != nil:
		return p.selectPatch()
	case len(p.changes) == 0 && p.request.HasConfig():
		p.edit.Note, err = p.explainMissingTarget(p.scan.inventory)
		return err
	case !slices.ContainsFunc(p.changes, func(change workload.Change) bool { return len(change.Edits) > 0 }):
		return p.checkTargetsUnshared()
	case needsBuild && p.edit.Observed.Injection.Secret == "":
		return p.selectPatch()
	}
	err = p.selectInPlace()
	if acceptsPatch && (errors.Is(err, errSharedFile) || errors.Is(err, yamledit.ErrShared)) {
		return p.selectPatch()
	}
	return err
}

func (p *appPlan) selectInPlace() error {
	target := p.changes[0].Workload
	if p.scan.incompleteErr != nil && p.request.HasConfig() && p.request.IsDefaultTarget(target) {
		return usererror.New("%w", p.scan.incompleteErr).
			Hint(`if %s is the app, annotate it with %s: "true"; otherwise %s`,
				target, workload.InjectAnnotation, usererror.GetHint(p.scan.incompleteErr))
	}
	edits := workload.GroupEditsByFile(p.changes)
	for _, manifest := range p.scan.manifests {
		if len(edits[manifest.parsed]) == 0 {
			continue
		}
		if err := p.addBuilds(manifest.path, manifest.resolvedPath); err != nil {
			return err
		}
		file, err := manifest.splice(edits[manifest.parsed])
		if err != nil {
			return err
		}
		p.splicedFiles = append(p.splicedFiles, file)
	}
	p.edit.Targets = p.request.DescribeTargets(p.scan.inventory)
	p.setMethod(methodInPlace, slices.ContainsFunc(p.changes, func(change workload.Change) bool {
		return change.IsFirstInjection
	}))
	return nil
}

// explainMissingTarget returns the note for an app with config and no target,
// or an error if the app may have a workload that is missing from inventory.
func (p *appPlan) explainMissingTarget(inventory workload.Inventory) (note string, err error) {
	isFromFiles := p.method == methodNone
	switch {
	case isFromFiles && p.scan.incompleteErr != nil:
		return "", p.scan.incompleteErr
	case len(inventory.Workloads) > 0:
		return fmt.Sprintf(`nothing to inject: its workload has %s: "false"`, workload.InjectAnnotation), nil
	case isFromFiles && p.scan.syntaxErr != nil:
		return "", p.scan.syntaxErr
	}
	return NoWorkloadNote, inventory.CheckNoIndirectSource(p.app.Name)
}

// checkDistinctWorkloads fails the apps of a shared source if two of them would edit the same workload.
func checkDistinctWorkloads(plans []*appPlan) {
	for scan, group := range groupInPlaceByScan(listPending(plans)) {
		if len(group) == 1 {
			continue
		}
		var requests []workload.Request
		for _, plan := range group {
			requests = append(requests, plan.request)
		}
		changes, err := workload.Plan(scan.inventory, requests...)
		for i, plan := range group {
			plan.err = err
			if err == nil {
				plan.changes = changes[i]
			}
		}
	}
}

func groupInPlaceByScan(plans []*appPlan) map[*scanResult][]*appPlan {
	groups := map[*scanResult][]*appPlan{}
	for _, plan := range plans {
		if plan.method == methodInPlace {
			groups[plan.scan] = append(groups[plan.scan], plan)
		}
	}
	return groups
}

func (m manifest) splice(edits []yamledit.Edit) (File, error) {
	after, changes, err := m.parsed.Splice(edits)
	if errors.Is(err, yamledit.ErrShared) {
		return File{}, usererror.New("%w", err).Hint("%s, or %s", usererror.GetHint(err), usePluginHint)
	}
	return File{Path: m.resolvedPath, Before: m.data, After: after, Lines: convertLines(changes)}, err
}

func convertLines(changes []yamledit.Change) []Line {
	lines := make([]Line, len(changes))
	for i, change := range changes {
		lines[i] = Line{Number: change.Line, Added: change.Added, Text: change.Text}
	}
	return lines
}
