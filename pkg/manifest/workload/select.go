package workload

import (
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

// selectTargets returns the workloads that receive the variable: those already injected,
// those annotated for it, and the main one. It returns an error if the main one is ambiguous.
func (r Request) selectTargets(workloads []Workload) ([]Workload, error) {
	candidates, optedOut, err := partitionByInjectAnnotation(workloads)
	if err != nil {
		return nil, err
	}
	named := filter(candidates, r.isMainByName)
	// If the main workload opts out, another workload, such as its database, must not replace it.
	if len(named) == 0 && slices.ContainsFunc(optedOut, r.isMainByName) {
		return filter(candidates, r.requestsInjection), nil
	}
	unknown := filter(workloads, func(w Workload) bool { return w.HasUnknownKind() && !w.isOptedOut() })
	index := slices.IndexFunc(unknown, r.isMainByName)
	if len(named) == 0 && index >= 0 && !slices.ContainsFunc(candidates, r.requestsInjection) {
		return nil, newUnknownKindError(unknown[index])
	}
	targets := r.filterTargets(candidates, named)
	replicaSets := filter(unknown, Workload.neverReplacesPods)
	hasOnlyJobs := len(filter(candidates, Workload.IsJob)) == len(candidates)
	switch {
	case len(targets) > 0 && (r.Selector.Workload == "" || len(named) == 1):
		return targets, nil
	case len(named) > 1:
		return nil, r.newWorkloadChoiceError(named)
	case len(replicaSets) > 0 && hasOnlyJobs && r.Selector.Workload == "":
		return nil, newUnknownKindError(replicaSets[0])
	case len(candidates) > 0:
		return nil, r.newWorkloadChoiceError(candidates)
	case len(unknown) > 0:
		return nil, newUnknownKindError(unknown[0])
	}
	return nil, nil
}

// filterTargets returns the targets among candidates, of which named have the main workload's name.
func (r Request) filterTargets(candidates, named []Workload) []Workload {
	isDefault := len(candidates) == 1 && r.Selector.Workload == "" && !r.Selector.SharesManifests
	targets := filter(candidates, func(w Workload) bool {
		return isDefault || len(named) == 1 && r.isMainByName(w) || r.requestsInjection(w)
	})
	if len(targets) == 0 && len(named) == 0 {
		return filter(candidates, func(w Workload) bool { return len(r.listPreviousContainers(w)) > 0 })
	}
	return targets
}

// requestsInjection reports whether w is annotated for injection or is already injected.
func (r Request) requestsInjection(w Workload) bool {
	return !r.Selector.SharesManifests && w.findAnnotation(InjectAnnotation).Text() == "true" || r.isInjected(w)
}

// isInjected reports whether a container of w is injected with the app's Secret, or has a hash that nothing else
// explains.
func (r Request) isInjected(w Workload) bool {
	containers := w.listAllContainers()
	if slices.ContainsFunc(containers, r.findInjection(w).isContainerInjected) {
		return true
	}
	return !r.Selector.SharesManifests && len(r.listHashes(w)) > 0 &&
		!slices.ContainsFunc(containers, r.setsVariable) && len(r.listReferences(w)) == 0
}

func (w Workload) isOptedOut() bool { return w.findAnnotation(InjectAnnotation).Text() == "false" }

// partitionByInjectAnnotation omits workloads of unknown kinds from both results.
func partitionByInjectAnnotation(workloads []Workload) (candidates, optedOut []Workload, err error) {
	for _, w := range workloads {
		switch inject := w.findAnnotation(InjectAnnotation); {
		case w.HasUnknownKind():
		case inject.IsNull(), inject.Text() == "true":
			candidates = append(candidates, w)
		case w.isOptedOut():
			optedOut = append(optedOut, w)
		default:
			return nil, nil, usererror.New("%s: %s is neither true nor false", inject.Position(), InjectAnnotation).
				Hint(`write "true" or "false"`)
		}
	}
	return candidates, optedOut, nil
}

// selectContainers returns every container that is already injected, and the main container if none of those is a
// regular one.
func (r Request) selectContainers(w Workload) ([]*yamledit.Node, error) {
	isInjected := r.findInjection(w).isContainerInjected
	injected := filter(w.listContainers(), isInjected)
	injectedInit := filter(w.listInitContainers(), isInjected)
	isConfigured := r.Selector.Container != "" && (r.isMainByName(w) || !r.requestsInjection(w))
	if len(injected) > 0 && !isConfigured {
		return append(injectedInit, injected...), nil
	}
	main, err := r.selectMainContainer(w, isConfigured)
	if err != nil {
		return nil, err
	}
	if isInjected(main) {
		return append(injectedInit, injected...), nil
	}
	return slices.Concat(injectedInit, injected, []*yamledit.Node{main}), nil
}

func (r Request) selectMainContainer(w Workload, isConfigured bool) (*yamledit.Node, error) {
	containers := w.listContainers()
	if len(containers) == 0 {
		return nil, usererror.New("%s: %s has no containers", w.template.Position(), w).
			Hint(`complete its pod template, or annotate it with %s: "false"`, InjectAnnotation)
	}
	annotation := w.findAnnotation(ContainerAnnotation)
	if isConfigured || !annotation.IsNull() {
		position := annotation.Position()
		setting := ContainerAnnotation
		name := annotation.Text()
		if isConfigured {
			position = w.Object.Position()
			setting = "appOverrides." + r.App + ".container"
			name = r.Selector.Container
		}
		if matches := filterByName(w.listAllContainers(), name); len(matches) == 1 {
			return matches[0], nil
		}
		return nil, usererror.New("%s: %s names no container of %s", position, setting, w).
			Hint("name one of %s", formatContainers(containers))
	}
	for _, matches := range [][]*yamledit.Node{
		containers,
		filterByName(containers, r.listPreviousContainers(w)...),
		filterByName(containers, w.findAnnotation(defaultContainerAnnotation).Text()),
		filterByName(containers, r.listAppNames()...),
		filter(containers, r.setsVariable),
	} {
		if len(matches) == 1 {
			return matches[0], nil
		}
	}
	return nil, r.newContainerChoiceError(w)
}

// listPreviousContainers returns the names of the containers of w in Selector.PreviousTargets.
func (r Request) listPreviousContainers(w Workload) []string {
	for _, target := range r.Selector.PreviousTargets {
		if w.hasName(target.Workload) {
			return target.Containers
		}
	}
	return nil
}

func filterByName(containers []*yamledit.Node, names ...string) []*yamledit.Node {
	return filter(containers, func(container *yamledit.Node) bool {
		return slices.ContainsFunc(names, container.Get("name").Is)
	})
}

func filter[T any](items []T, predicate func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !predicate(item) })
}

// ContainsName reports whether part is one or more whole words of name, as discovery is of x-discovery-deployment.
func ContainsName(name, part string) bool { return strings.Contains("-"+name+"-", "-"+part+"-") }
