package stamp

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/chartprobe"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/helmvalues"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/render"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

// valuesState is the values file that receives a chart's injection.
type valuesState struct {
	// path is empty if the chart has no values file.
	path     string
	app      chartprobe.App
	existing helmvalues.Existing
	// binding is the keys to write, and origin how they were selected.
	binding helmvalues.Binding
	origin  bindingOrigin
}

func (s *valuesState) setValues(values helmvalues.Values) {
	s.app.Values = values
	s.existing = values.ReadExisting()
}

func (p *appPlan) readValues() error {
	p.edit.Observed.HasWorkload = true
	p.request.AcceptsEquivalents = true
	config := p.source.Values
	if len(config.Files) == 0 {
		return nil
	}
	p.values.path = config.Files[len(config.Files)-1]
	p.edit.Observed.Path = p.values.path
	data, err := p.repo.ReadFile(p.values.path, yamledit.MaxSize)
	if err != nil {
		return err
	}
	root, err := yamledit.ParseMapping(p.values.path, data)
	if err != nil {
		return err
	}
	values := helmvalues.Values{
		Request:        p.request,
		Root:           root,
		SecretNameKey:  config.SecretNameKey,
		AnnotationsKey: config.AnnotationsKey,
	}
	if config.IsShared {
		values.OtherApps = slices.Sorted(maps.Keys(p.app.ListOtherAppPaths()))
	}
	options := render.NewTrialOptions(p.app, p.request.Namespace)
	p.values.app = chartprobe.App{Repo: p.repo, Source: p.source, Options: options, ValuesText: data}
	p.values.setValues(values)
	p.edit.Observed.Injection = p.values.existing.Injection
	return nil
}

// selectValues selects methodValues, unless the values file is up to date.
func (p *appPlan) selectValues() error {
	if !p.request.HasConfig() && p.isUpToDate() {
		return nil
	}
	if p.values.path == "" {
		return p.source.Values.EditError
	}
	if p.values.existing.HasCopies() {
		values, err := p.prober.ReadInherited(p.values.app)
		if err != nil {
			return err
		}
		p.values.setValues(values)
	}
	binding, isSufficient := p.values.existing.Reuse()
	if isSufficient {
		p.values.binding, p.values.origin = binding, originFile
	}
	if isSufficient && p.isUpToDate() && !p.values.app.Values.HasEdits(p.values.existing.ListSteps(binding)) {
		return nil
	}
	if err := p.source.Values.EditError; err != nil {
		return err
	}
	if err := p.values.existing.CheckSecretNames(); err != nil {
		return err
	}
	if err := p.checkValuesUnshared(); err != nil {
		return err
	}
	p.request.IsChanged = p.request.HasConfig()
	p.request.JobOrigin = workload.JobsFromValues
	p.builds = []appdir.Source{p.source}
	p.setMethod(methodValues, p.edit.Observed.Injection.Secret == "")
	return nil
}

// checkValuesUnshared rejects a values file that another chart's build reads, or that a symlink shares.
func (p *appPlan) checkValuesUnshared() error {
	index, err := p.getIndex()
	if err != nil {
		return err
	}
	resolved, err := p.repo.Resolve(p.values.path)
	if err != nil {
		return err
	}
	ownFile := filepath.Join(p.source.Path, "values-"+p.request.Tenant+".yaml")
	other := ""
	if filepath.Base(resolved) == appdir.DefaultValuesFile {
		other = index.FindDependentChart(filepath.Dir(resolved))
	}
	if other != "" {
		relative := appdir.FormatRelative(p.repo.Root(), other)
		return usererror.New("%s %w with %s, which depends on its chart", p.values.path, errSharedFile, relative).
			Hint("if %s is what is deployed, use the config that `kubectl tiersecret init --dry-run` prints; "+
				"otherwise create %s, which may be empty, and add it to the Application's valueFiles", relative, ownFile)
	}
	if appdir.Contains(p.source.Path, p.values.path) {
		return p.checkUnshared(p.values.path, resolved, p.edit.Observed.Injection.Secret == "")
	}
	other = index.FindSymlink(resolved, resolved)
	if other == "" {
		return nil
	}
	return usererror.New("%s %w with %s", p.values.path, errSharedFile, appdir.FormatRelative(p.repo.Root(), other)).
		Hint("create %s, which may be empty, and add it to the Application's valueFiles", ownFile)
}

// addValuesFile adds the edits of the values file to files.
func (p *appPlan) addValuesFile(files *fileSet) error {
	return p.applySteps(files, p.values.existing.ListSteps(p.values.binding))
}

func (p *appPlan) applySteps(files *fileSet, steps []helmvalues.Step) error {
	resolved, err := p.repo.Resolve(p.values.path)
	if err != nil {
		return err
	}
	file, isEdited := files.files[resolved]
	if !isEdited {
		file = File{Path: resolved, Before: p.values.app.ValuesText, After: p.values.app.ValuesText}
	}
	after, changes, err := helmvalues.Apply(p.values.path, file.After, steps)
	if err == nil && len(changes) > 0 {
		file.After, file.Lines = append([]byte{}, after...), convertLines(changes) // nil would delete an emptied file
		files.put(p, file)
	}
	return err
}

// refreshCopies returns the values files of plans with current copies of inherited entries. The build before the edits
// uses these, because the user has made that change.
func refreshCopies(plans []*appPlan) map[string]File {
	set := &fileSet{files: map[string]File{}, appFiles: map[*appPlan][]File{}}
	for _, plan := range plans {
		if plan.method == methodValues {
			plan.err = plan.applySteps(set, plan.values.existing.ListRefreshSteps())
		}
	}
	return set.files
}

// describeChart sets the targets and the note from the chart's verified build. A chart without a target needs no edit.
func (p *appPlan) describeChart(inventory workload.Inventory) error {
	if !p.request.HasConfig() {
		return nil
	}
	changes, err := workload.Plan(inventory, p.request)
	if err != nil {
		return err
	}
	p.edit.Note = p.request.DescribeSkipped(inventory, changes[0], p.app.ListSharingApps())
	p.edit.Targets = p.request.DescribeTargets(inventory)
	if len(changes[0]) == 0 {
		p.edit.Note, err = p.explainMissingTarget(inventory)
		p.method = methodNone
		p.edit.Action = ActionNone
		p.edit.Files = nil
	}
	return err
}
