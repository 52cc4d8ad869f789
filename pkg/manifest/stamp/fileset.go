package stamp

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

// fileSet accumulates the edits of several apps, which can share files.
type fileSet struct {
	files map[string]File
	// appFiles has each app's files, with its own Lines and possibly an outdated After.
	appFiles map[*appPlan][]File
}

// composeFiles sets edit.Files of each plan, and returns the resulting files by path.
// It sets err of a plan whose edit fails.
func composeFiles(plans []*appPlan) map[string]File {
	set := &fileSet{files: map[string]File{}, appFiles: map[*appPlan][]File{}}
	for _, plan := range plans {
		switch plan.method {
		case methodPatch:
			plan.err = plan.addPatchFiles(set)
		case methodValues:
			plan.err = plan.addValuesFile(set)
		default:
			for _, file := range plan.splicedFiles {
				set.put(plan, file)
			}
		}
	}
	for scan, group := range groupInPlaceByScan(plans) {
		if len(group) > 1 {
			set.mergeInPlace(scan, group)
		}
	}
	if remaining := listPending(plans); len(remaining) < len(plans) { // discard the partial edits of the failed apps
		return composeFiles(remaining)
	}
	for _, plan := range plans {
		plan.edit.Files = set.appFiles[plan]
		for i, file := range plan.edit.Files {
			plan.edit.Files[i].After = set.files[file.Path].After
		}
	}
	return set.files
}

func (s *fileSet) put(plan *appPlan, file File) {
	s.files[file.Path] = file
	index := slices.IndexFunc(s.appFiles[plan], func(other File) bool { return other.Path == file.Path })
	if index >= 0 {
		s.appFiles[plan][index].Lines = append(s.appFiles[plan][index].Lines, file.Lines...)
	} else {
		s.appFiles[plan] = append(s.appFiles[plan], file)
	}
}

// editMapping applies the edits that getEdits returns to the current content of a file with one mapping.
func (s *fileSet) editMapping(plan *appPlan, path string, getEdits func(root *yamledit.Node) []yamledit.Edit) error {
	resolved, err := plan.repo.Resolve(path)
	if err != nil {
		return err
	}
	file, isEdited := s.files[resolved]
	if !isEdited {
		file.Before, err = plan.repo.ReadFile(path, yamledit.MaxSize)
		if err != nil {
			return err
		}
		file.Path, file.After = resolved, file.Before
	}
	root, err := yamledit.ParseMapping(path, file.After)
	if err != nil {
		return err
	}
	after, changes, err := root.File().Splice(getEdits(root))
	if err == nil && len(changes) > 0 {
		file.After, file.Lines = append([]byte{}, after...), convertLines(changes) // nil would delete an emptied file
		s.put(plan, file)
	}
	return err
}

// mergeInPlace replaces the files of apps that share a source by the result of all of their edits.
func (s *fileSet) mergeInPlace(scan *scanResult, group []*appPlan) {
	var changes []workload.Change
	for _, plan := range group {
		changes = append(changes, plan.changes...)
	}
	edits := workload.GroupEditsByFile(changes)
	for _, manifest := range scan.manifests {
		if len(edits[manifest.parsed]) == 0 {
			continue
		}
		file, err := manifest.splice(edits[manifest.parsed])
		s.files[manifest.resolvedPath] = file
		if err != nil {
			for _, plan := range group {
				plan.err = err
			}
		}
	}
}
