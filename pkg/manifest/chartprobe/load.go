package chartprobe

import (
	"bytes"
	"context"
	"path/filepath"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/chart"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/helmvalues"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

type chartKey struct {
	directory string
	// isComplete reports that missing dependencies are fetched.
	isComplete bool
}

// loadedChart is a chart with its parsed values.
type loadedChart struct {
	chart *chart.Chart
	// defaults has the chart's own values, followed by those of its subcharts.
	defaults  helmvalues.Layers
	templates []helmvalues.Template
}

func (p *Prober) loadComplete(ctx context.Context, app App) (*loadedChart, error) {
	return p.load(
		app,
		true,
		func() (*chart.Chart, error) { return p.builder.LoadChart(ctx, app.Repo, app.Source.Path) },
	)
}

func (p *Prober) load(app App, isComplete bool, loadChart func() (*chart.Chart, error)) (*loadedChart, error) {
	directory, err := app.Repo.Resolve(app.Source.Path)
	if err != nil {
		return nil, err
	}
	return p.charts.Get(chartKey{directory, isComplete}, func() (*loadedChart, error) {
		loaded, err := loadChart()
		if err != nil {
			return nil, err
		}
		result := &loadedChart{chart: loaded, templates: listTemplates(loaded)}
		for scope := range loaded.IterateScopes() {
			path := filepath.Join(scope.Directory, appdir.DefaultValuesFile)
			root, err := yamledit.ParseMapping(path, scope.Values)
			if err != nil {
				return nil, err
			}
			result.defaults = append(result.defaults, helmvalues.Layer{Prefix: scope.Prefix, Root: root})
		}
		return result, nil
	})
}

// listTemplates lists a subchart's named templates for its parent too, because they run with their caller's values.
func listTemplates(loaded *chart.Chart) []helmvalues.Template {
	var templates []helmvalues.Template
	for scope := range loaded.IterateScopes() {
		for _, text := range scope.Templates {
			if !scope.IsLibrary {
				templates = append(templates, helmvalues.Template{Prefix: scope.Prefix, Text: text})
			}
			if len(scope.Prefix) > 0 && bytes.Contains(text, []byte("define")) {
				templates = append(
					templates,
					helmvalues.Template{Prefix: scope.Prefix[:len(scope.Prefix)-1], Text: text},
				)
			}
		}
	}
	return templates
}

// ReadInherited returns the app's values with Inherited set, as far as the repository has them. It runs no program.
func (p *Prober) ReadInherited(app App) (helmvalues.Values, error) {
	loaded, err := p.load(app, false, func() (*chart.Chart, error) { return chart.Load(app.Repo, app.Source.Path) })
	if err != nil {
		return helmvalues.Values{}, err
	}
	return loaded.addInherited(app)
}

// FetchInherited is like ReadInherited, but includes the defaults of the dependencies that must be fetched.
func (p *Prober) FetchInherited(ctx context.Context, app App) (helmvalues.Values, error) {
	loaded, err := p.loadComplete(ctx, app)
	if err != nil {
		return helmvalues.Values{}, err
	}
	return loaded.addInherited(app)
}

func (c *loadedChart) addInherited(app App) (helmvalues.Values, error) {
	values, defaults := app.Values, c.defaults
	values.Inherited = nil
	values.IsInheritedPartial = len(c.chart.Missing) > 0
	files := app.Source.Values.Files
	for index, path := range slices.Backward(files) {
		resolved, err := app.Repo.Resolve(path)
		if err != nil {
			return helmvalues.Values{}, err
		}
		isLast := index == len(files)-1
		switch isDefaultFile := resolved == filepath.Join(c.chart.Directory, appdir.DefaultValuesFile); {
		case isDefaultFile && isLast:
			defaults = c.defaults[1:]
		case isDefaultFile:
			values.Inherited = append(values.Inherited, c.defaults[0])
		case !isLast:
			root, err := readMapping(app.Repo, path)
			if err != nil {
				return helmvalues.Values{}, err
			}
			values.Inherited = append(values.Inherited, helmvalues.Layer{Root: root})
		}
	}
	values.Inherited = append(values.Inherited, defaults...)
	return values, nil
}

func readMapping(repo *appdir.Repo, path string) (*yamledit.Node, error) {
	data, err := repo.ReadFile(path, yamledit.MaxSize)
	if err != nil {
		return nil, err
	}
	return yamledit.ParseMapping(path, data)
}
