package stamp

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// valuesState is the values file that receives a chart's injection.
type valuesState struct {
	path string
	// root is nil if the chart has no values file.
	root *yamledit.Node
}

func (p *appPlan) readValues() error {
	p.edit.Observed.HasWorkload = true
	files := p.source.Values.Files
	if len(files) == 0 {
		return nil
	}
	p.values.path = files[len(files)-1]
	p.edit.Observed.Path = p.values.path
	data, err := p.repo.ReadFile(p.values.path, yamledit.MaxSize)
	if err != nil {
		return err
	}
	p.values.root, err = yamledit.ParseMapping(p.values.path, data)
	if err != nil {
		return err
	}
	if secret := p.values.root.GetPath(p.source.Values.SecretNameKey...).Text(); p.request.Owns(secret) {
		p.edit.Observed.Injection.Secret = secret
		for _, scheme := range slices.Backward(p.request.ListSchemes()) {
			if hash := p.getHashValue(p.values.root, scheme); hash.Exists() {
				p.edit.Observed.Injection.Hash = hash.Text()
			}
		}
	}
	return nil
}

func (p *appPlan) getHashValue(root *yamledit.Node, scheme naming.Scheme) *yamledit.Node {
	return root.GetPath(p.source.Values.AnnotationsKey...).Get(scheme.Annotation)
}

// selectValues selects methodValues, unless the values file is up to date.
func (p *appPlan) selectValues() error {
	if p.isUpToDate() && (!p.request.HasConfig() || p.getHashValue(p.values.root, p.request.Scheme).Exists()) {
		return nil
	}
	if err := p.source.Values.EditError; err != nil {
		return err
	}
	if err := p.request.CheckSecretName(p.values.root.GetPath(p.source.Values.SecretNameKey...)); err != nil {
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
	other := ""
	if filepath.Base(resolved) == appdir.DefaultValuesFile {
		other = index.FindDependentChart(filepath.Dir(resolved))
	}
	if other == "" && appdir.Contains(p.source.Path, p.values.path) {
		return p.checkUnshared(p.values.path, resolved, p.edit.Observed.Injection.Secret == "")
	}
	if other == "" {
		other = index.FindSymlink(resolved, resolved)
	}
	if other == "" {
		return nil
	}
	return usererror.New("%s %w with %s", p.values.path, errSharedFile, appdir.FormatRelative(p.repo.Root(), other)).
		Hint("create %s, which may be empty, and add it to the Application's valueFiles", filepath.Join(p.source.Path, "values-"+p.request.Tenant+".yaml"))
}

// addValuesFile adds the edits of the values file to files. Each is a separate splice, because they can share a parent.
func (p *appPlan) addValuesFile(files *fileSet) error {
	setValue := func(getNode func(root *yamledit.Node) *yamledit.Node, text string) error {
		return files.editMapping(p, p.values.path, func(root *yamledit.Node) []yamledit.Edit {
			switch node := getNode(root); {
			case text == "" && node.Exists():
				return []yamledit.Edit{node.Remove(root)}
			case text != "" && !node.Is(text):
				return []yamledit.Edit{node.Set(text)}
			}
			return nil
		})
	}
	getSecretName := func(root *yamledit.Node) *yamledit.Node { return root.GetPath(p.source.Values.SecretNameKey...) }
	if err := setValue(getSecretName, p.request.Secret); err != nil {
		return err
	}
	getFormat := func(root *yamledit.Node) *yamledit.Node {
		return root.GetPath(p.source.Values.AnnotationsKey...).Get(naming.FormatAnnotation)
	}
	if err := setValue(getFormat, string(p.request.Projection.Format)); err != nil {
		return err
	}
	for _, scheme := range p.request.ListSchemes() {
		hash := ""
		if scheme.Annotation == p.request.Scheme.Annotation {
			hash = p.request.Hash
		}
		getHashNode := func(root *yamledit.Node) *yamledit.Node { return p.getHashValue(root, scheme) }
		if err := setValue(getHashNode, hash); err != nil {
			return err
		}
	}
	return nil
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

// formatTemplateHint returns the template lines that carry the two values to a pod template.
func (p *appPlan) formatTemplateHint() string {
	values, scheme := p.source.Values, p.request.Scheme
	if request := p.request; !request.Projection.IsZero() {
		request.Secret = "SECRET"
		return fmt.Sprintf(
			"in the app's workload template, replace any former injection by these entries, with `{{ quote (%s) }}` for SECRET: `%s`; "+
				"and render `%s` as the pod template's annotations; or %s",
			formatValuesLookup(
				values.SecretNameKey,
			),
			strings.Join(request.FormatEntries(), "`, `"),
			formatValuesLookup(values.AnnotationsKey),
			usePluginHint,
		)
	}
	return fmt.Sprintf(
		"in the app's workload template, add the line `{{ with %s }}- {name: %s, valueFrom: {secretKeyRef: {name: {{ quote . }}, key: %s}}}{{ end }}` "+
			"to the container's env, and `{{ range $key, $value := %s }}{{ nindent 8 $key }}: {{ quote $value }}{{ end }}` to the pod template's annotations "+
			"unless it has them; or set helm.secretNameKey and helm.annotationsKey to keys that the chart has; or %s",
		formatValuesLookup(
			values.SecretNameKey,
		),
		scheme.Env,
		scheme.Key,
		formatValuesLookup(values.AnnotationsKey),
		usePluginHint,
	)
}

// formatValuesLookup returns a template expression for a path of keys, which is empty if the path is absent.
func formatValuesLookup(path []string) string {
	if len(path) == 1 && !strings.ContainsFunc(path[0], func(char rune) bool { return !unicode.IsLetter(char) }) {
		return ".Values." + path[0]
	}
	quoted := make([]string, len(path))
	for i, name := range path {
		quoted[i] = strconv.Quote(name)
	}
	return "dig " + strings.Join(quoted, " ") + " dict .Values.AsMap"
}
