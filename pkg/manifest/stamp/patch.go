package stamp

import (
	"bytes"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/patchfile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// patchState is an app's generated patch.
type patchState struct {
	// host is the kustomization that lists the patch, or would. It is nil if the app has none.
	host *appdir.Kustomization
	// file has Path and Before after readPatch. After is Before with the new hash, until the host has been built.
	file     File
	isListed bool
	content  patchfile.Content
	// injection is the app's in content.
	injection naming.Injection
}

func (s patchState) exists() bool { return s.file.Before != nil || s.isListed }

// pinsCurrentSecret reports whether a Job keeps the patch's Secret, so that its name cannot be replaced in the text.
func (p *appPlan) pinsCurrentSecret() bool {
	isCurrent := func(pin naming.JobPin) bool { return pin.Secret == p.patch.injection.Secret }
	return slices.ContainsFunc(slices.Collect(maps.Values(p.request.JobPins)), isCurrent)
}

// readPatch selects the host: the one that has the patch, else an aggregator whose patches run last, else the app's
// own.
func (p *appPlan) readPatch(scans *scanCache) error {
	var hosts []*appdir.Kustomization
	if p.source.Kind == appdir.KindKustomize {
		hosts = append(hosts, &p.scan.layers[0].Kustomization)
	}
	if p.source.Aggregator != nil {
		hosts = append(hosts, p.source.Aggregator)
	}
	for i, host := range hosts {
		dir, err := p.repo.Resolve(host.Dir())
		if err != nil {
			return err
		}
		state := patchState{host: host, file: File{Path: filepath.Join(dir, p.app.Name+appdir.PatchFileSuffix)}}
		state.isListed = p.findPatchEntry(host.Fields) != nil
		stored, err := scans.getPatch(filepath.Join(host.Dir(), filepath.Base(state.file.Path)))
		if err != nil {
			return err
		}
		state.file.Before, state.content = stored.data, stored.content
		state.injection = stored.content.FindInjection(p.request.InjectionSpec)
		if i == 0 || state.exists() || !p.patch.exists() && host.HasPatches() {
			p.patch = state
		}
	}
	return nil
}

func (p *appPlan) findPatchEntry(kustomization *yamledit.Node) *yamledit.Node {
	entries := kustomization.Get("transformers").Items()
	index := slices.IndexFunc(entries, func(entry *yamledit.Node) bool {
		return filepath.Clean(entry.Text()) == p.app.Name+appdir.PatchFileSuffix
	})
	if index < 0 {
		return nil
	}
	return entries[index]
}

// selectPatch selects methodPatch, unless the existing patch is up to date.
func (p *appPlan) selectPatch() error {
	p.request.IsChanged = p.request.HasConfig()
	p.builds = nil
	p.edit.Files = nil
	if p.patch.injection.Secret != "" && p.request.HasConfig() {
		// The base lacks the injection, so only the patch shows what was adopted and selected.
		p.request.Adopt = true
		p.request.Selector.PreviousTargets = p.patch.content.Targets
		p.request.JobPins = p.patch.content.ListJobPins(p.request.InjectionSpec)
		p.patch.file.After = patchfile.ReplaceInjection(
			p.patch.file.Before,
			p.patch.injection,
			p.request.GetInjection(),
		)
	}
	if changes, err := workload.Plan(p.scan.inventory, p.request); err == nil { // otherwise the build decides
		p.edit.Note = p.request.DescribeSkipped(p.scan.inventory, changes[0], p.app.ListSharingApps())
	}
	isCurrent := p.request.HasConfig() && p.patch.isListed && p.isUpToDate()
	if isCurrent && p.patch.content.Digest == patchfile.ComputeDigest(p.request, p.scan.inventory) {
		return nil
	}
	if p.patch.file.Before != nil && p.patch.injection.Secret == "" && !p.request.Adopt {
		if !p.request.HasConfig() {
			return nil
		}
		return usererror.New("%s references a Secret that %w app %s of tenant %s", p.patch.file.Path, workload.ErrForeignSecret, p.app.Name, p.request.Tenant).
			Hint("if these are the correct files, --adopt replaces it with %s", p.request.Secret)
	}
	p.setMethod(methodPatch, p.edit.Observed.Injection.Secret == "")
	hostDir := filepath.Dir(p.patch.file.Path)
	p.addBuild(hostDir)
	return p.addBuilds(p.patch.host.Dir(), hostDir)
}

// generatePatch computes the patch from the host's build without it. request is the app's request for that build.
func (p *appPlan) generatePatch(inventory workload.Inventory, request workload.Request) error {
	p.patch.file.After = nil
	if !request.HasConfig() {
		return nil
	}
	changes, err := workload.Plan(inventory, request)
	if err != nil {
		return err
	}
	if len(changes[0]) == 0 {
		p.edit.Note, err = p.explainMissingTarget(inventory)
		p.edit.Action = ActionRemove
		if !p.patch.exists() {
			p.method, p.edit.Files = methodNone, nil
		}
		return err
	}
	p.edit.Note = request.DescribeSkipped(inventory, changes[0], p.app.ListSharingApps())
	p.edit.Targets = request.DescribeTargets(inventory)
	nextRequest := p.request // as the next run computes the digest
	nextRequest.Adopt, nextRequest.Selector.PreviousTargets = true, p.edit.Targets
	data, err := patchfile.Encode(request, patchfile.ComputeDigest(nextRequest, p.scan.inventory), inventory)
	p.patch.file.After = setRecord(data, p.app.Name, readRecord(p.patch.file.Before, p.app.Name))
	return err
}

// addPatchFiles adds the patch file and its entry in the host to files.
func (p *appPlan) addPatchFiles(files *fileSet) error {
	file := p.patch.file
	if !bytes.Equal(file.Before, file.After) {
		file.Lines = diffLines(file.Before, file.After)
		files.put(p, file)
	}
	if p.patch.isListed == (file.After != nil) {
		return nil
	}
	return files.editMapping(p, p.patch.host.Path, func(root *yamledit.Node) []yamledit.Edit {
		if p.patch.isListed {
			return []yamledit.Edit{p.findPatchEntry(root).Remove(root)}
		}
		return []yamledit.Edit{root.Get("transformers").Append(yamledit.Text(filepath.Base(file.Path)))}
	})
}

// diffLines compares line by line if both texts have the same number of lines, and otherwise replaces all of them.
func diffLines(before, after []byte) []Line {
	split := func(text []byte) []string {
		return strings.FieldsFunc(string(text), func(char rune) bool { return char == '\n' || char == '\r' })
	}
	oldLines, newLines := split(before), split(after)
	var removed, added []Line
	for i := range max(len(oldLines), len(newLines)) {
		if len(oldLines) == len(newLines) && oldLines[i] == newLines[i] {
			continue
		}
		if i < len(oldLines) {
			removed = append(removed, Line{Number: i + 1, Text: oldLines[i]})
		}
		if i < len(newLines) {
			added = append(added, Line{Number: i + 1, Added: true, Text: newLines[i]})
		}
	}
	return append(removed, added...)
}
