package detect

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"runtime"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/chart"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/chartprobe"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/render"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/stamp"
)

// PatchCharts writes the template edits that results ask for, and repeats the trial until none does. It returns the
// last results, and the sorted paths of the changed files. After an error, no file has changed.
func (t Trial) PatchCharts(ctx context.Context, results []Result) (_ []Result, paths []string, err error) {
	written := map[string]stamp.File{}
	defer func() {
		if err != nil {
			err = errors.Join(err, revertFiles(written))
		}
	}()
	// A template can need a different edit for each app, and each edit is made for the result of the one before.
	for range results {
		patches := listPatches(results)
		if len(patches) == 0 {
			break
		}
		files, err := t.provePatches(ctx, results, patches)
		if err != nil {
			return nil, nil, err
		}
		if err := stamp.Write(files); err != nil {
			return nil, nil, err
		}
		for _, file := range files {
			if earlier, isWritten := written[file.Path]; isWritten {
				file.Before = earlier.Before
			}
			written[file.Path] = file
		}
		results, err = t.Run(ctx)
		if err != nil {
			return nil, nil, err
		}
	}
	for _, path := range slices.Sorted(maps.Keys(written)) {
		paths = append(paths, appdir.FormatRelative(t.Root, path))
	}
	return results, paths, nil
}

func revertFiles(written map[string]stamp.File) error {
	var files []stamp.File
	for _, file := range written {
		files = append(files, stamp.File{Path: file.Path, Before: file.After, After: file.Before})
	}
	return stamp.Write(files)
}

// listPatches returns the first patch of each template.
func listPatches(results []Result) []chartprobe.Patch {
	var patches []chartprobe.Patch
	for _, result := range results {
		noValue, isNoValue := errors.AsType[*chartprobe.NoValueError](result.Err)
		if !isNoValue || noValue.Patch == nil {
			continue
		}
		if !slices.ContainsFunc(
			patches,
			func(other chartprobe.Patch) bool { return other.Path == noValue.Patch.Path },
		) {
			patches = append(patches, *noValue.Patch)
		}
	}
	return patches
}

// provePatches builds each release of results without and with the patches. It returns the edits of the templates, and
// of the archives that have copies of them.
func (t Trial) provePatches(ctx context.Context, results []Result, patches []chartprobe.Patch) ([]stamp.File, error) {
	repo, err := appdir.OpenRepo(t.Root)
	if err != nil {
		return nil, err
	}
	builds, err := listChartBuilds(ctx, repo, results)
	if err != nil {
		return nil, err
	}
	errs := parallel.Each(runtime.GOMAXPROCS(0), builds, func(_ int, build render.ChartBuild) error {
		return chartprobe.CheckPatches(ctx, build, patches)
	})
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	var files []stamp.File
	replacements := map[string][]byte{}
	for _, patch := range patches {
		path, err := repo.Resolve(patch.Path)
		if err != nil {
			return nil, err
		}
		files = append(files, stamp.File{Path: path, Before: patch.Before, After: patch.After})
		replacements[string(patch.Before)] = patch.After
	}
	archives, err := patchArchives(builds, replacements)
	return append(files, archives...), err
}

// listChartBuilds returns each distinct release of results.
func listChartBuilds(ctx context.Context, repo *appdir.Repo, results []Result) ([]render.ChartBuild, error) {
	builder := render.NewBuilder()
	var builds []render.ChartBuild
	isListed := map[string]bool{}
	for _, result := range results {
		app := result.request.App
		if result.App == "" {
			continue
		}
		source, err := repo.Locate(app)
		key := result.Tenant + "\x00" + source.FormatKey()
		if err != nil || source.Kind != appdir.KindHelm || isListed[key] {
			continue // the result has the error
		}
		isListed[key] = true
		loaded, err := builder.LoadChart(ctx, repo, source.Path)
		if err != nil {
			return nil, err
		}
		options := render.NewTrialOptions(app, result.request.Spec.Namespace)
		builds = append(builds, render.ChartBuild{Repo: repo, Source: source, Chart: loaded, Options: options})
	}
	return builds, nil
}

// patchArchives edits the archives of file:// dependencies, which Argo CD prefers to their directories.
func patchArchives(builds []render.ChartBuild, replacements map[string][]byte) ([]stamp.File, error) {
	var paths []string
	for _, build := range builds {
		for scope := range build.Chart.IterateScopes() {
			paths = append(paths, scope.SupersededArchives...)
		}
	}
	var files []stamp.File
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		before, err := stamp.ReadContent(path)
		if err != nil {
			return nil, err
		}
		after, err := chart.ReplaceTemplates(before, replacements)
		if err != nil {
			return nil, err
		}
		if !bytes.Equal(before, after) {
			files = append(files, stamp.File{Path: path, Before: before, After: after})
		}
	}
	return files, nil
}
