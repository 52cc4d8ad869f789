package inspect

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"runtime"
	"slices"
	"sync"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/gitrepo"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/render"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/observe"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
)

// RenderOptions say what to render, and how.
type RenderOptions struct {
	// Path is a file, a directory or "-" with the manifests of the one selected app. It is empty for the apps
	// directory.
	Path  string
	Stdin io.Reader
	Build render.Options
}

// Render returns the injected manifests of the selected apps, or none if the result has an error.
func (i *Inspector) Render(
	ctx context.Context,
	tenant config.Tenant,
	op operation.Operation,
	options RenderOptions,
) (manifests []byte, results []Result, err error) {
	results, err = i.inspectAll(
		ctx,
		"rendered",
		[]config.Tenant{tenant},
		op,
		func(request observe.Request, result *Result) error {
			_, decision, err := i.decide(ctx, request, result)
			if err != nil {
				return err
			}
			if err := op.ValidateOnly(result.knownApps); err != nil {
				return err
			}
			specs := decision.Draft.Specs
			if options.Path != "" && len(specs) == 0 {
				return usererror.New("%s is not among the apps from %s", op.Only[0], result.Subject.AppsFrom).
					Hint("name the apps with --apps")
			}
			var getCapabilities render.CapabilitiesFunc
			if op.Offline {
				runtime.GC() // the decision has parsed the same manifests, and both parses together would double the peak memory
			} else {
				getCapabilities = sync.OnceValues(
					func() (render.Capabilities, error) { return i.readCapabilities(ctx, tenant) },
				)
			}
			manifests, err = renderApps(
				ctx, tenant, specs, op.Lifts(operation.GuardUnmanaged), options, getCapabilities,
			)
			return err
		},
	)
	return manifests, results, err
}

func (i *Inspector) readCapabilities(
	ctx context.Context,
	tenant config.Tenant,
) (capabilities render.Capabilities, err error) {
	client, err := i.Observer.Clusters.GetClient(tenant.Context)
	if err == nil {
		capabilities.KubeVersion, capabilities.APIVersions, err = client.GetCapabilities(ctx)
	}
	return capabilities, err
}

func renderApps(
	ctx context.Context,
	tenant config.Tenant,
	specs []naming.InjectionSpec,
	adopt bool,
	options RenderOptions,
	getCapabilities render.CapabilitiesFunc,
) ([]byte, error) {
	apps, err := listRenderedApps(tenant, specs, options.Path)
	if err != nil {
		return nil, err
	}
	requests := make([]appdir.Request, len(specs))
	for index, spec := range specs {
		appIndex, isListed := slices.BinarySearchFunc(
			apps,
			spec.App,
			func(app appdir.App, name string) int { return cmp.Compare(app.Name, name) },
		)
		if !isListed {
			return nil, usererror.New("%s has no files in %s", spec.App, tenant.AppsDir).
				Hint("leave it out with --only, or give its manifests with -f")
		}
		requests[index] = appdir.Request{App: apps[appIndex], Spec: spec, Adopt: adopt}
	}
	if options.Path == "-" {
		manifests, err := render.Read(options.Stdin, "standard input")
		if err != nil {
			return nil, err
		}
		return render.Inject(manifests, requests[0].ToWorkloadRequest())
	}
	options.Build.Root = gitrepo.FindRoot(cmp.Or(options.Path, tenant.AppsDir))
	options.Build.Namespace = tenant.Namespace
	return render.BuildAndInject(ctx, requests, options.Build, getCapabilities)
}

// listRenderedApps returns the apps of the tenant's layout or, if path is set, the one app of specs at that path.
func listRenderedApps(tenant config.Tenant, specs []naming.InjectionSpec, path string) ([]appdir.App, error) {
	if path != "" {
		return []appdir.App{tenant.Layout.NewStandaloneApp(specs[0].App, path)}, nil
	}
	apps, err := tenant.Layout.Discover()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, usererror.New("the apps directory %s does not exist", tenant.AppsDir).
			Hint("run it in the tenant's repository, or pass --apps-dir")
	}
	return apps, err
}
