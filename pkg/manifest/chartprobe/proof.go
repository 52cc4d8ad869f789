package chartprobe

import (
	"context"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/helmvalues"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/render"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
)

// provePatch reports whether the patched chart builds as before, and then carries the app's injection.
func (p *probe) provePatch(ctx context.Context, patch Patch) bool {
	values := p.app.Values
	patched := p.concludeFor(ctx, p.app)
	patched.build.Chart = p.build.Chart.WithTemplates(map[string][]byte{patch.Path: patch.After})
	if checkDifferences(ctx, p.baseline, patched.build, nil) != nil {
		return false
	}
	// The first round has the new values in their right forms.
	candidates := values.ListCandidates(listTemplates(patched.build.Chart))[0]
	patched.rounds = [][]helmvalues.Key{slices.DeleteFunc(candidates, func(key helmvalues.Key) bool {
		return !slices.Contains(key.Path, helmvalues.ReservedKey)
	})}
	binding, gap, err := patched.bind(ctx, values, values.Request)
	if err != nil || gap != nil {
		return false
	}
	path := p.app.Source.Values.Files[len(p.app.Source.Values.Files)-1]
	text, _, err := helmvalues.Apply(path, p.app.ValuesText, values.ReadExisting().ListSteps(binding))
	build := replaceLastValues(patched.build, text)
	return err == nil && checkDifferences(ctx, p.baseline, build, []workload.Request{values.Request}) == nil
}

// replaceLastValues returns the build with text instead of its last values file.
func replaceLastValues(build render.ChartBuild, text []byte) render.ChartBuild {
	files := build.Source.Values.Files
	build.Source.Values.Files = files[:len(files)-1]
	build.Options.Values = string(text)
	return build
}

// checkDifferences runs build, which must differ from before by exactly the injection of requests.
func checkDifferences(
	ctx context.Context,
	before render.Manifests,
	build render.ChartBuild,
	requests []workload.Request,
) error {
	after, err := build.Run(ctx)
	if err != nil {
		return err
	}
	for _, request := range requests {
		if err := render.CheckInjected(after, request); err != nil {
			return err
		}
	}
	differences, err := render.ListDifferences(before, after, requests)
	if err != nil || len(differences) == 0 {
		return err
	}
	repeated, err := build.Run(ctx)
	if err != nil {
		return err
	}
	differences, err = render.OmitRandomFields(differences, after, repeated)
	if err != nil || len(differences) == 0 {
		return err
	}
	return usererror.New("it changes %s of %s", differences[0].Path, differences[0].Object)
}

// CheckPatches rejects patches that change the result of build. It runs no build if the chart has none of their files.
func CheckPatches(ctx context.Context, build render.ChartBuild, patches []Patch) error {
	editable := build.Chart.ListEditableTemplates()
	patches = slices.DeleteFunc(slices.Clone(patches), func(patch Patch) bool { return editable[patch.Path] == nil })
	if len(patches) == 0 {
		return nil
	}
	before, err := build.Run(ctx)
	if err != nil {
		return err
	}
	templates := map[string][]byte{}
	for _, patch := range patches {
		templates[patch.Path] = patch.After
	}
	build.Chart = build.Chart.WithTemplates(templates)
	if err := checkDifferences(ctx, before, build, nil); err != nil {
		path := appdir.FormatRelative(build.Repo.Root(), patches[0].Path)
		return usererror.New("cannot patch %s for the release %s: %w", path, build.Options.ReleaseName, err).
			Hint("add a value for the container's env to the template yourself, or deliver through the Argo CD plugin")
	}
	return nil
}

// BuildVendored builds the app with valuesText as its last values file, and with the archives in charts/ that other
// builds replace by their file:// directories. It returns no manifests if Argo CD would not use such an archive.
func (p *Prober) BuildVendored(ctx context.Context, app App, valuesText []byte) (render.Manifests, error) {
	loaded, err := p.loadComplete(ctx, app)
	if err != nil || len(loaded.chart.SupersededArchives) == 0 {
		return render.Manifests{}, err
	}
	build := render.ChartBuild{Repo: app.Repo, Source: app.Source, Chart: loaded.chart, Options: app.Options}
	return replaceLastValues(build, valuesText).RunVendored(ctx)
}
