// Package render builds an app's manifests as Argo CD does, from a plain
// directory, a kustomization or a Helm chart, and injects the result.
package render

import (
	"context"
	"os"
	"path/filepath"
	"runtime"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/chart"
)

// Options are the settings of Argo CD's three kinds of source. Those for another kind of directory are ignored.
type Options struct {
	// Root is the repository's top-level directory: nothing outside it is read.
	// It defaults to the directory that is built.
	Root string
	// IsTemporary reports that the repository is a temporary copy, so that a build may leave downloads in it.
	IsTemporary bool
	// Namespace, KubeVersion and APIVersions describe the destination to a chart.
	Namespace   string
	KubeVersion string
	APIVersions []string

	// Recurse includes the subdirectories of a plain directory.
	Recurse bool
	// Include and Exclude are globs over paths in a plain directory, in which * matches slashes too.
	Include, Exclude string

	// KustomizeFlags are passed to kustomize build unchanged, so they must not come from a repository.
	KustomizeFlags []string
	// Images, NamePrefix and NameSuffix are written into the kustomization file, so they require a temporary checkout.
	Images                 []string
	NamePrefix, NameSuffix string

	// ReleaseName defaults to the directory's name.
	ReleaseName string
	// ValuesFiles are relative to the chart or, with a leading slash, to Root. Each may be a glob.
	// They replace the values files of an appdir.Source.
	ValuesFiles              []string
	IgnoreMissingValuesFiles bool
	// Values is YAML that overrides ValuesFiles. Set and SetString override both.
	Values         string
	Set, SetString map[string]string

	SkipCRDs, SkipTests, SkipSchemaValidation bool
}

// Build returns the manifests of a directory or a single file, without the injection.
func Build(ctx context.Context, path string, opts Options) (Manifests, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Manifests{}, err
	}
	if opts.Root == "" {
		opts.Root = path
		if !info.IsDir() {
			opts.Root = filepath.Dir(path)
		}
	}
	repo, err := appdir.OpenRepo(opts.Root)
	if err != nil {
		return Manifests{}, err
	}
	return NewBuilder().Build(ctx, repo, appdir.Source{Kind: appdir.DetectKind(path), Path: path}, opts)
}

// Builder runs at most one build per CPU. It is safe for concurrent use.
type Builder struct {
	semaphore chan struct{}
	// archives has the dependencies that were fetched.
	archives parallel.Memo[chart.Dependency, []byte]
}

// NewBuilder returns a Builder.
func NewBuilder() *Builder { return &Builder{semaphore: make(chan struct{}, runtime.GOMAXPROCS(0))} }

// Build returns the manifests of source, without the injection. It ignores opts.Root and source.Aggregator.
func (b *Builder) Build(ctx context.Context, repo *appdir.Repo, source appdir.Source, opts Options) (Manifests, error) {
	b.semaphore <- struct{}{}
	defer func() { <-b.semaphore }()
	resolved, err := repo.Resolve(source.Path)
	if err != nil {
		return Manifests{}, err
	}
	switch source.Kind {
	case appdir.KindKustomize:
		return buildKustomization(ctx, repo, source.Path, opts)
	case appdir.KindHelm:
		return b.buildChart(ctx, repo, source, opts)
	default:
		if info, err := os.Stat(resolved); err == nil && info.IsDir() {
			return buildDirectory(repo, source.Path, opts)
		}
		return buildFiles(repo, []string{source.Path}, false)
	}
}
