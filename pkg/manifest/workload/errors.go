package workload

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/suggest"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/suggestion"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// ErrConflict matches the error for a workload whose own entries conflict with the app's format or files.
var ErrConflict = errors.New("conflict with the app's format or files")

type conflictError struct{ error }

func (conflictError) Is(target error) bool { return target == ErrConflict }

func newConflictError(format string, args ...any) *usererror.Error {
	return usererror.New("%w", conflictError{fmt.Errorf(format, args...)})
}

// maxListedCandidates is the maximum number of names in an error message.
const maxListedCandidates = 8

func (r Request) newWorkloadChoiceError(candidates []Workload) error {
	description := formatList(candidates, func(w Workload) string {
		return fmt.Sprintf("%s (%s)", w, w.Object.Position())
	})
	cause := usererror.New("cannot select the workload of %s among %s", r.App, description)
	if name := r.Selector.Workload; name != "" {
		cause = usererror.New("appOverrides.%s.workload %q does not match exactly one of %s", r.App, name, description)
	}
	// A workload with generateName has no name to suggest.
	candidates = filter(candidates, func(w Workload) bool { return w.Name != "" })
	if len(candidates) == 0 {
		return cause.Hint(
			`annotate each workload that needs the Secret with %s: "true", or list %s in excludeApps`,
			InjectAnnotation,
			r.App,
		)
	}
	// A long-running workload is a more probable main workload than a Job.
	services := filter(candidates, func(w Workload) bool { return !strings.HasSuffix(w.Kind, "Job") })
	if len(services) > 0 {
		candidates = services
	}
	var names []string
	for _, w := range candidates {
		names = append(names, w.Name)
	}
	if related := filter(names, func(name string) bool { return ContainsName(name, r.App) }); len(related) > 0 {
		names = related
	}
	name := suggest.FindNearest(r.App, names)[0]
	if r.isMainByName(candidates[0]) {
		name = candidates[0].formatID()
	}
	alternative := fmt.Sprintf(`annotate each workload that needs the Secret with %s: "true"`, InjectAnnotation)
	if r.Selector.SharesManifests {
		alternative = fmt.Sprintf("list %s in excludeApps", r.App)
	}
	err := cause.Hint(
		"name it in tiersecret.yaml, as in `appOverrides: {%s: {workload: %s}}` (in Argo CD, the parameter workload), or %s",
		r.App,
		name,
		alternative,
	)
	return suggestion.Attach(err, suggestion.Settings{Workload: name}, "name it in appOverrides, or "+alternative)
}

func (r Request) newContainerChoiceError(w Workload) error {
	settings := suggestion.Settings{
		Workload:  cmp.Or(r.Selector.Workload, w.Name),
		Container: w.listContainers()[0].Get("name").Text(),
	}
	alternative := fmt.Sprintf("annotate the workload with %s: NAME", ContainerAnnotation)
	err := usererror.New(
		"%s: cannot select the container of %s in %s among %s",
		w.Object.Position(), r.App, w, formatContainers(w.listContainers()),
	).Hint(
		"name it in tiersecret.yaml, as in `appOverrides: {%s: {workload: %s, container: %s}}` "+
			"(in Argo CD, the parameter container), or %s",
		r.App, settings.Workload, settings.Container, alternative,
	)
	return suggestion.Attach(err, settings, "name it in appOverrides, or "+alternative)
}

func newUnknownKindError(w Workload) error {
	if w.neverReplacesPods() {
		return usererror.New("%s: %s would not replace its pods for a new value", w.Object.Position(), w).
			Hint("make it a Deployment, or list the app in excludeApps")
	}
	cause := usererror.New("%s: %s has containers, but its kind is not a known workload kind", w.Object.Position(), w)
	kind, isAddable := w.SuggestKind()
	if !isAddable {
		return cause.Hint(
			"workloadKinds needs a pod template with metadata and spec at a fixed path, which it lacks; use a kind that has one, or list the app in excludeApps",
		)
	}
	err := cause.Hint(
		"add `workloadKinds: [{group: %q, kind: %s, podTemplatePath: %s}]` to tiersecret.yaml (in Argo CD, the parameter workload-kinds)",
		kind.Group,
		kind.Kind,
		kind.PodTemplatePath,
	)
	settings := suggestion.Settings{Kinds: []naming.WorkloadKind{kind}}
	return suggestion.Attach(err, settings, "add its kind to workloadKinds, or list the app in excludeApps")
}

// SuggestKind returns the entry of workloadKinds for a workload of an unknown kind, if its pod template allows one.
func (w Workload) SuggestKind() (kind naming.WorkloadKind, isAddable bool) {
	path := w.unknownTemplatePath
	isAddable = len(w.listContainers()) > 0 && len(path) > 0 && !slices.Contains(path, "")
	return naming.WorkloadKind{Group: w.Group, Kind: w.Kind, PodTemplatePath: strings.Join(path, ".")}, isAddable
}

func formatContainers(containers []*yamledit.Node) string {
	return formatList(containers, func(container *yamledit.Node) string {
		return fmt.Sprintf("%q", container.Get("name").Text())
	})
}

func formatList[T any](items []T, format func(T) string) string {
	var texts []string
	for _, item := range items[:min(len(items), maxListedCandidates)] {
		texts = append(texts, format(item))
	}
	if omittedCount := len(items) - len(texts); omittedCount > 0 {
		texts = append(texts, fmt.Sprintf("and %d more", omittedCount))
	}
	return strings.Join(texts, ", ")
}
