package plugin

import (
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// AppSelection is an app of an Application, with the selector of its workloads.
type AppSelection struct {
	Name     string
	Selector workload.Selector
}

// ParseAppEntry parses an entry of the parameter apps: APP, APP=WORKLOAD or APP=WORKLOAD:CONTAINER.
func ParseAppEntry(entry string) AppSelection {
	name, selector, _ := strings.Cut(entry, "=")
	workloadName, container, _ := strings.Cut(selector, ":")
	return AppSelection{
		Name:     name,
		Selector: workload.Selector{Workload: workloadName, Container: container, SharesManifests: true},
	}
}

func (r *Request) parseApps() ([]AppSelection, error) {
	kinds, err := parseWorkloadKinds(r.kindEntries)
	if err != nil {
		return nil, err
	}
	apps := []AppSelection{{Name: r.App, Selector: r.selector}}
	hint := "set the plugin's parameter app; by default it is the last part of the source path"
	if len(r.appEntries) > 0 {
		apps, hint = nil, "write each entry of the parameter apps as APP, APP=WORKLOAD or APP=WORKLOAD:CONTAINER"
	}
	for _, entry := range r.appEntries {
		app := ParseAppEntry(entry)
		if slices.ContainsFunc(apps, func(other AppSelection) bool { return other.Name == app.Name }) {
			return nil, usererror.New("the parameter apps lists %q twice", app.Name).Hint("remove one of the entries")
		}
		apps = append(apps, app)
	}
	for i := range apps {
		if err := naming.ValidateName("an app", apps[i].Name); err != nil {
			return nil, usererror.New("%w", err).Hint("%s", hint)
		}
		apps[i].Selector.Kinds = kinds
	}
	return apps, nil
}

func parseWorkloadKinds(entries []string) ([]naming.WorkloadKind, error) {
	var kinds []naming.WorkloadKind
	for i, entry := range entries {
		groupKind, path, _ := strings.Cut(entry, "=")
		group, name, _ := strings.Cut(groupKind, "/")
		kind := naming.WorkloadKind{Group: group, Kind: name, PodTemplatePath: path}
		if name == "" || slices.Contains(kind.SplitPodTemplatePath(), "") {
			return nil, usererror.New("entry %d of the parameter workload-kinds is not GROUP/KIND=PATH", i+1).
				Hint("write it like example.com/Worker=spec.template")
		}
		kinds = append(kinds, kind)
	}
	return kinds, nil
}
