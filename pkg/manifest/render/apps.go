package render

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
)

// buildGroup is one build, with the apps whose workloads it contains.
type buildGroup struct {
	source   appdir.Source
	app      appdir.App
	requests []workload.Request
	// ownWorkloads has an entry for each request if source is an aggregator.
	ownWorkloads [][]workload.Workload
}

// Capabilities describe the destination cluster to a chart.
type Capabilities struct {
	KubeVersion string
	APIVersions []string
}

// CapabilitiesFunc reads the capabilities of the destination cluster.
type CapabilitiesFunc func() (Capabilities, error)

// BuildAndInject builds and injects the apps of one tenant, and returns all of their manifests or an error. Apps
// that share a source are built once. If getCapabilities is not nil, it is called for each source that uses Helm.
func BuildAndInject(
	ctx context.Context,
	requests []appdir.Request,
	opts Options,
	getCapabilities CapabilitiesFunc,
) ([]byte, error) {
	repo, err := appdir.OpenRepo(opts.Root)
	if err != nil {
		return nil, err
	}
	builder := NewBuilder()
	groups, err := groupBySource(ctx, builder, repo, requests, opts)
	if err != nil {
		return nil, err
	}
	streams := make([][]byte, len(groups))
	errs := parallel.Each(runtime.GOMAXPROCS(0), groups, func(i int, group *buildGroup) (err error) {
		opts := opts
		opts.ReleaseName = cmp.Or(opts.ReleaseName, group.app.GetReleaseName())
		opts.KustomizeFlags = AddRequiredFlags(opts.KustomizeFlags, repo, group.source)
		if getCapabilities != nil && MayRunHelm(group.source, opts) {
			capabilities, err := getCapabilities()
			if err != nil {
				return err
			}
			opts.KubeVersion = capabilities.KubeVersion
			opts.APIVersions = capabilities.APIVersions
		}
		manifests, err := builder.Build(ctx, repo, group.source, opts)
		if err != nil {
			return err
		}
		for index, own := range group.ownWorkloads {
			group.requests[index].Selector.Scope = manifests.inventory.FindScope(own)
		}
		streams[i], err = Inject(manifests, group.requests...)
		return err
	})
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return bytes.Join(streams, nil), nil
}

func groupBySource(
	ctx context.Context,
	builder *Builder,
	repo *appdir.Repo,
	requests []appdir.Request,
	opts Options,
) ([]*buildGroup, error) {
	selected := map[string]bool{}
	for _, request := range requests {
		selected[request.App.Name] = true
	}
	var groups []*buildGroup
	groupsByKey := map[string]*buildGroup{}
	for _, request := range requests {
		source, err := repo.Locate(request.App)
		if err != nil {
			return nil, err
		}
		if request.App.Selector.SharesManifests {
			omitted := listOmittedApps(request.App, selected, func(path string) bool {
				return path == request.App.Path
			})
			if len(omitted) > 0 {
				return nil, usererror.New("%s is also the path of %s, whose workloads would be printed without their injection", request.App.Path, strings.Join(omitted, ", ")).
					Hint("add them to --only")
			}
		}
		var ownWorkloads [][]workload.Workload
		// The aggregator's build contains all of its apps, so a partial selection is built from the apps' own files.
		aggregator := source.Aggregator
		if aggregator != nil && len(listOmittedApps(request.App, selected, aggregator.Lists)) == 0 {
			ownOptions := opts
			ownOptions.KustomizeFlags = AddRequiredFlags(opts.KustomizeFlags, repo, source)
			own, err := builder.Build(ctx, repo, source, ownOptions)
			if err != nil {
				return nil, err
			}
			source = appdir.Source{Kind: appdir.KindKustomize, Path: aggregator.Dir()}
			ownWorkloads = append(ownWorkloads, own.inventory.Workloads)
		}
		key := source.FormatKey()
		if groupsByKey[key] == nil {
			groupsByKey[key] = &buildGroup{source: source, app: request.App}
			groups = append(groups, groupsByKey[key])
		}
		group := groupsByKey[key]
		group.requests = append(group.requests, request.ToWorkloadRequest())
		group.ownWorkloads = append(group.ownWorkloads, ownWorkloads...)
	}
	return groups, nil
}

// listOmittedApps returns the tenant's apps that are not selected and whose paths match.
func listOmittedApps(app appdir.App, selected map[string]bool, matches func(path string) bool) []string {
	paths := app.ListOtherAppPaths()
	maps.DeleteFunc(paths, func(name, path string) bool { return selected[name] || !matches(path) })
	return slices.Sorted(maps.Keys(paths))
}
