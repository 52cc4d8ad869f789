// Package chartprobe finds, by building a chart, the values that carry an app's injection to its pod template.
// For a chart without such values it finds an edit of the templates that adds them.
// It writes nothing in the repository.
package chartprobe

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/helmvalues"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/render"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
)

// Prober caches what it learns about each chart, so it must not outlive a change of the files.
// It is safe for concurrent use.
type Prober struct {
	builder *render.Builder
	charts  parallel.Memo[chartKey, *loadedChart]
	// probes has the probe of each chart's first app, and of each release that has needed its own.
	probes parallel.Memo[string, *probe]
	// gaps has the result for the first app whose container a shared probe has no value for.
	gaps parallel.Memo[string, helmvalues.Binding]
}

// New returns a Prober that fetches dependencies through builder.
func New(builder *render.Builder) *Prober { return &Prober{builder: builder} }

// App is an app whose source is a chart.
type App struct {
	Repo    *appdir.Repo
	Source  appdir.Source
	Options render.Options
	Values  helmvalues.Values
	// ValuesText is the content of the last values file.
	ValuesText []byte
}

// NoTargetError reports that the app's build has no workload to inject.
type NoTargetError struct{ Inventory workload.Inventory }

func (*NoTargetError) Error() string { return "the chart has no workload to inject" }

// GuessBinding returns the configured keys if the chart's templates name them, and otherwise nil. It runs no build.
func (p *Prober) GuessBinding(ctx context.Context, app App) (helmvalues.Binding, error) {
	loaded, err := p.loadComplete(ctx, app)
	if err != nil {
		return nil, err
	}
	return app.Values.GuessBinding(loaded.templates), nil
}

// BindShared is like Bind, but all apps and tenants of a chart share its builds. The app's own values can enable other
// templates, so the result must be verified.
func (p *Prober) BindShared(ctx context.Context, app App) (helmvalues.Binding, error) {
	key, err := formatProbeKey(app)
	if err != nil {
		return nil, err
	}
	shared, err := p.probes.Get(key, func() (*probe, error) { return p.getOwnProbe(ctx, app) })
	if err != nil {
		return p.Bind(ctx, app)
	}
	binding, gap, err := shared.bind(ctx, app.Values, shared.translateRequest(app.Values.Request))
	if gap != nil {
		_, err = p.gaps.Get(
			key+fmt.Sprint(gap.Container),
			func() (helmvalues.Binding, error) { return p.Bind(ctx, app) },
		)
		if errors.As(err, new(*NoValueError)) {
			return nil, err
		}
	}
	if gap != nil || err != nil {
		return p.Bind(ctx, app)
	}
	return binding, nil
}

// Bind returns the values that carry the app's injection. The error is a *NoValueError or a *NoTargetError, if it is
// not that of a build or of the selection of the workload.
func (p *Prober) Bind(ctx context.Context, app App) (helmvalues.Binding, error) {
	own, err := p.getOwnProbe(ctx, app)
	if err != nil {
		return nil, err
	}
	binding, gap, err := own.bind(ctx, app.Values, app.Values.Request)
	if gap != nil {
		return nil, own.concludeFor(ctx, app).newNoValueError(ctx, *gap)
	}
	return binding, err
}

// getOwnProbe returns the probe with the app's values files, which the other apps of its release share.
func (p *Prober) getOwnProbe(ctx context.Context, app App) (*probe, error) {
	key, err := formatProbeKey(app)
	if err != nil {
		return nil, err
	}
	key += fmt.Sprintf("%q %q %q", app.Source.FormatKey(), app.Options.ReleaseName, app.Options.Namespace)
	return p.probes.Get(key, func() (*probe, error) { return p.newProbe(ctx, app) })
}

// formatProbeKey returns a string that is equal for apps with the same chart and the same candidates.
func formatProbeKey(app App) (string, error) {
	directory, err := app.Repo.Resolve(app.Source.Path)
	request := app.Values.Request
	entries := request.ListEntries()
	owner := ""
	if len(app.Values.OtherApps) > 0 && !request.Selector.SharesManifests {
		owner = request.App
	}
	return fmt.Sprintf(
		"%q %q %q %q %t %t %t %t", directory, owner, request.Scheme, request.Selector.Container,
		request.Selector.SharesManifests, len(entries.Env) > 0, len(entries.EnvFrom) > 0, len(entries.Volumes) > 0,
	), err
}

// translateRequest returns the request that selects, in the probe's build, the counterpart of request's workload.
func (p *probe) translateRequest(request workload.Request) workload.Request {
	own := p.app.Values.Request
	if !request.Selector.SharesManifests {
		return own
	}
	if rest, hasTenant := strings.CutPrefix(request.Selector.Workload, request.Tenant); hasTenant {
		request.Selector.Workload = own.Tenant + rest
	}
	request.Tenant, request.Namespace = own.Tenant, own.Namespace
	return request
}
