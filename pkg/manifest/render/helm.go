package render

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/tempdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/chart"
)

// ErrChartBuild is wrapped by the error for a chart that helm cannot build.
var ErrChartBuild = errors.New("the chart does not build")

// ChartBuild is a source whose chart has been loaded, and may have been edited in memory.
type ChartBuild struct {
	Repo    *appdir.Repo
	Source  appdir.Source
	Chart   *chart.Chart
	Options Options
}

// NewTrialOptions returns the options of a build that only checks the injection of app.
func NewTrialOptions(app appdir.App, namespace string) Options {
	return Options{Namespace: namespace, ReleaseName: app.GetReleaseName(), SkipTests: true, SkipCRDs: true}
}

func (b *Builder) buildChart(
	ctx context.Context,
	repo *appdir.Repo,
	source appdir.Source,
	opts Options,
) (Manifests, error) {
	loaded, err := b.LoadChart(ctx, repo, source.Path)
	if err != nil {
		return Manifests{}, err
	}
	return ChartBuild{Repo: repo, Source: source, Chart: loaded, Options: opts}.Run(ctx)
}

// Run builds the chart, in a temporary copy if it differs from its directory.
func (c ChartBuild) Run(ctx context.Context) (Manifests, error) {
	if !c.Chart.NeedsCopy() {
		return c.runTemplate(ctx, ".")
	}
	directory, err := tempdir.Create()
	if err != nil {
		return Manifests{}, err
	}
	defer directory.Remove()
	if err := c.Chart.Write(directory.Path); err != nil {
		return Manifests{}, err
	}
	return c.runTemplate(ctx, directory.Path)
}

// RunVendored builds the chart with the archives in its charts/ directory, as Argo CD's own Helm source does.
// It returns no manifests if a dependency is not there, because Argo CD then replaces all of the archives.
func (c ChartBuild) RunVendored(ctx context.Context) (Manifests, error) {
	manifests, err := c.runTemplate(ctx, ".")
	if err != nil && strings.Contains(err.Error(), "but missing in charts") {
		return Manifests{}, nil
	}
	return manifests, err
}

func (c ChartBuild) runTemplate(ctx context.Context, chartPath string) (Manifests, error) {
	flags, err := buildTemplateFlags(c.Repo, c.Source, c.Options)
	if err != nil {
		return Manifests{}, err
	}
	helm := program{name: "helm", dir: c.Source.Path, stdin: c.Options.Values}
	manifests, err := helm.build(ctx, append([]string{"template", chartPath}, flags...)...)
	if err != nil && ctx.Err() == nil {
		return Manifests{}, chartBuildError{err}
	}
	return manifests, err
}

type chartBuildError struct{ error }

func (e chartBuildError) Unwrap() error { return e.error }

func (chartBuildError) Is(target error) bool { return target == ErrChartBuild }

// OmitRandomFields returns differences without the fields that differ between two builds with the same inputs.
func OmitRandomFields(differences []Difference, first, second Manifests) ([]Difference, error) {
	random, err := ListDifferences(first, second, nil)
	return slices.DeleteFunc(differences, func(difference Difference) bool {
		return slices.ContainsFunc(random, func(other Difference) bool {
			return other.DocumentIndex == difference.DocumentIndex && other.Path == difference.Path
		})
	}), err
}
