package chartprobe

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/helmvalues"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/templatepatch"
)

const markerField = "tiersecretProbe"

// Patch is an edit of one template, which adds the values that an app needs.
type Patch struct {
	// Path is absolute.
	Path          string
	Before, After []byte
	Diff          string
}

// NoValueError reports that a chart has no value for a part of the injection.
type NoValueError struct {
	Chart string
	Gap   helmvalues.Gap
	// Patch has been proven by building. It is nil if no edit of the repository's templates was found.
	Patch *Patch
}

func (e *NoValueError) Error() string {
	return fmt.Sprintf(
		"the chart %s has no value that reaches only the %s of the container %q in %s",
		e.Chart, e.Gap.Parts[0], e.Gap.Container.Name, e.Gap.Container.Workload,
	)
}

func (p *probe) newNoValueError(ctx context.Context, gap helmvalues.Gap) error {
	result := &NoValueError{Chart: p.app.Source.Path, Gap: gap}
	templates := p.build.Chart.ListEditableTemplates()
	path, container, isFound := p.locateContainer(ctx, templates, gap.Container)
	if !isFound {
		return getContextErrorOr(ctx, result)
	}
	for _, owner := range p.listOwnerExpressions(path, container) {
		for _, fields := range p.listFieldSets(gap) {
			insertions := listInsertions(container, owner, fields)
			patch := Patch{Path: path, Before: templates[path], After: templatepatch.Apply(templates[path], insertions)}
			if len(insertions) > 0 && p.provePatch(ctx, patch) {
				patch.Diff = templatepatch.FormatDiff(appdir.FormatRelative(p.app.Repo.Root(), path), insertions)
				result.Patch = &patch
				return result
			}
		}
	}
	return getContextErrorOr(ctx, result)
}

func getContextErrorOr(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// locateContainer finds the template of a container, with one build in which each container has a marker.
func (p *probe) locateContainer(
	ctx context.Context,
	templates map[string][]byte,
	id helmvalues.ContainerID,
) (path string, container templatepatch.Container, isFound bool) {
	marked := map[string][]byte{}
	paths, containers := map[string]string{}, map[string]templatepatch.Container{}
	for _, path := range slices.Sorted(maps.Keys(templates)) {
		var insertions []templatepatch.Insertion
		for _, container := range templatepatch.ListContainers(templates[path]) {
			marker := fmt.Sprint("container-", len(paths))
			paths[marker], containers[marker] = path, container
			insertions = append(insertions, container.Mark(markerField, marker))
		}
		marked[path] = templatepatch.Apply(templates[path], insertions)
	}
	build := p.build
	build.Chart = build.Chart.WithTemplates(marked)
	manifests, _ := build.Run(ctx) // a failed build has no workloads
	for _, w := range manifests.Inventory().Workloads {
		for _, built := range w.DescribeContainers() {
			if built.Workload == id.Workload && built.Name == id.Name {
				marker := built.Fields.Get(markerField).Text()
				return paths[marker], containers[marker], paths[marker] != ""
			}
		}
	}
	return "", templatepatch.Container{}, false
}

// listOwnerExpressions returns the expressions for a mapping of the new values, the most probable first.
func (p *probe) listOwnerExpressions(path string, container templatepatch.Container) []string {
	var expressions []string
	if variable := container.FindRangeVariable(); variable != "" {
		expressions = append(expressions, variable+"."+helmvalues.ReservedKey)
	}
	// A subchart's values belong to one app, but those of the top-level chart can be shared.
	isInTopChart := appdir.Contains(filepath.Join(p.build.Chart.Directory, "templates"), path)
	hasOtherApps := len(p.app.Values.OtherApps) > 0
	appKey := "app" + strings.NewReplacer("-", "_", ".", "_").Replace(p.app.Values.Request.App)
	if first := appKey[len("app")]; first >= 'a' {
		appKey = appKey[len("app"):]
	}
	for _, values := range container.ListValuesExpressions() {
		common := values + "." + helmvalues.ReservedKey
		switch perApp := "(" + common + ")." + appKey; {
		case !hasOtherApps:
			expressions = append(expressions, common)
		case isInTopChart:
			expressions = append(expressions, perApp)
		default:
			expressions = append(expressions, common, perApp)
		}
	}
	return expressions
}

// listFieldSets returns the alternative sets of fields that close the gap, the preferred one first.
func (p *probe) listFieldSets(gap helmvalues.Gap) [][]string {
	request := p.app.Values.Request
	var fields []string
	for _, part := range gap.Parts {
		fields = append(fields, string(part))
	}
	sets := [][]string{fields}
	if last := len(fields) - 1; gap.Parts[last] == helmvalues.PartAnnotations && !request.NeedsAnnotations() {
		sets = append(sets, fields[:last])
	}
	if gap.Parts[0] != helmvalues.PartVariables || len(request.ListEntries().EnvFrom) == 0 {
		return sets
	}
	var envFromSets [][]string
	for _, set := range sets {
		envFromSets = append(envFromSets, append([]string{"envFrom"}, set[1:]...))
	}
	if request.Projection.UsesEnvFrom() {
		return slices.Concat(envFromSets, sets)
	}
	return slices.Concat(sets, envFromSets)
}

// listInsertions returns nil unless all of fields can be added.
func listInsertions(container templatepatch.Container, owner string, fields []string) []templatepatch.Insertion {
	var insertions []templatepatch.Insertion
	for _, field := range fields {
		key := field
		if field == string(helmvalues.PartAnnotations) {
			key = "podAnnotations"
		}
		added := container.AddField(field, "("+owner+")."+key)
		if added == nil {
			return nil
		}
		insertions = append(insertions, added...)
	}
	return insertions
}
