package plugin

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

const (
	tenantParameter = "tenant"
	appParameter    = "app"
	// AppsParameter is the array parameter of an Application that has several apps.
	AppsParameter = "apps"
)

// parameter is an announcement in Argo CD's format, with the function that stores its value.
type parameter struct {
	Name           string `json:"name"`
	Tooltip        string `json:"tooltip"`
	ItemType       string `json:"itemType,omitempty"`
	CollectionType string `json:"collectionType"`

	// assign returns false for a value of another type.
	assign func(argument) bool
}

// argument is a parameter as an Application sets it. An empty one has none of the three values.
type argument struct {
	Name   string            `json:"name"`
	String string            `json:"string"`
	Array  []string          `json:"array"`
	Map    map[string]string `json:"map"`
}

// listParameters is the single list from which parameters are both announced and read.
func (r *Request) listParameters() []parameter {
	opts := &r.Options
	return []parameter{
		newStringParameter(tenantParameter, &r.Tenant, "The tenant. Default: the destination namespace."),
		newStringParameter(
			appParameter,
			&r.App,
			"The app. Default: the last part of the source path before any overlay.",
		),
		newArrayParameter(
			AppsParameter,
			&r.appEntries,
			"Several apps in one Application, each APP, APP=WORKLOAD or APP=WORKLOAD:CONTAINER.",
		),
		newStringParameter("workload", &r.selector.Workload, "The app's main workload, as NAME or KIND/NAME."),
		newStringParameter("container", &r.selector.Container, "The container of the main workload."),
		newArrayParameter(
			"workload-kinds",
			&r.kindEntries,
			"Workload kinds in addition to the built-in ones, such as example.com/Worker=spec.template.",
		),
		newBooleanParameter("adopt", &r.Adopt, "Replace a reference to another Secret in the variable."),
		newBooleanParameter("recurse", &opts.Recurse, "Plain directory: include subdirectories."),
		newStringParameter("include", &opts.Include, "Plain directory: include only files that match this glob."),
		newStringParameter("exclude", &opts.Exclude, "Plain directory: exclude files that match this glob."),
		newArrayParameter("images", &opts.Images, "Kustomize: image overrides, such as name=registry/name:tag."),
		newStringParameter("name-prefix", &opts.NamePrefix, "Kustomize: a prefix for the names of resources."),
		newStringParameter("name-suffix", &opts.NameSuffix, "Kustomize: a suffix for the names of resources."),
		newStringParameter("release-name", &opts.ReleaseName, "Helm: the release. Default: the Application's name."),
		newArrayParameter(
			"values-files",
			&opts.ValuesFiles,
			"Helm: values files or globs, relative to the chart or, after a slash, to the top of the repository.",
		),
		newBooleanParameter(
			"ignore-missing-values-files", &opts.IgnoreMissingValuesFiles, "Helm: skip values files that do not exist.",
		),
		newStringParameter("values", &opts.Values, "Helm: values as YAML, which override the files."),
		newMapParameter("helm-parameters", &opts.Set, "Helm: values for --set."),
		newMapParameter("helm-string-parameters", &opts.SetString, "Helm: values for --set-string."),
		newBooleanParameter("skip-crds", &opts.SkipCRDs, "Helm: omit the chart's crds directory."),
		newBooleanParameter("skip-tests", &opts.SkipTests, "Helm: omit the chart's tests."),
		newBooleanParameter(
			"skip-schema-validation",
			&opts.SkipSchemaValidation,
			"Helm: do not check values against the chart's schema.",
		),
	}
}

// MarshalParameters returns the JSON that announces the parameters to Argo CD's user interface.
func MarshalParameters() ([]byte, error) {
	announcement, err := json.MarshalIndent(new(Request).listParameters(), "", "  ")
	return append(announcement, '\n'), err
}

// setParameters rejects an unknown parameter: with a misspelled "recurse", Argo CD would prune the objects of every
// subdirectory.
func (r *Request) setParameters(encoded string) error {
	var arguments []argument
	if encoded != "" && json.Unmarshal([]byte(encoded), &arguments) != nil {
		return usererror.New("ARGOCD_APP_PARAMETERS is not a JSON list of parameters").
			Hint("give each parameter a name, and a string, an array or a map")
	}
	known, seen := r.listParameters(), map[string]bool{}
	for _, argument := range arguments {
		i := slices.IndexFunc(known, func(p parameter) bool { return p.Name == argument.Name })
		switch {
		case i < 0:
			return usererror.New("the plugin has no parameter %q", argument.Name).
				Hint("its parameters are %s", formatNames(known))
		case seen[argument.Name]:
			return usererror.New("the parameter %s is set twice", argument.Name).Hint("remove one of them")
		case !known[i].assign(argument):
			return usererror.New("the parameter %s has a value of the wrong type", argument.Name).
				Hint("write it as %s", known[i].formatExample())
		}
		seen[argument.Name] = true
	}
	return nil
}

func formatNames(parameters []parameter) string {
	all := make([]string, len(parameters))
	for i, p := range parameters {
		all[i] = p.Name
	}
	return strings.Join(all, ", ")
}

func (p parameter) formatExample() string {
	if p.ItemType == "boolean" {
		return `string: "true" or string: "false"`
	}
	return p.CollectionType + ": ..."
}

func newStringParameter(name string, destination *string, tooltip string) parameter {
	return parameter{Name: name, Tooltip: tooltip, CollectionType: "string", assign: func(a argument) bool {
		*destination = a.String
		return len(a.Array)+len(a.Map) == 0
	}}
}

func newBooleanParameter(name string, destination *bool, tooltip string) parameter {
	return parameter{
		Name:           name,
		Tooltip:        tooltip,
		CollectionType: "string",
		ItemType:       "boolean",
		assign: func(a argument) bool {
			isEnabled, err := strconv.ParseBool(a.String)
			*destination = isEnabled
			return (err == nil || a.String == "") && len(a.Array)+len(a.Map) == 0
		},
	}
}

func newArrayParameter(name string, destination *[]string, tooltip string) parameter {
	return parameter{Name: name, Tooltip: tooltip, CollectionType: "array", assign: func(a argument) bool {
		*destination = a.Array
		return len(a.String)+len(a.Map) == 0
	}}
}

func newMapParameter(name string, destination *map[string]string, tooltip string) parameter {
	return parameter{Name: name, Tooltip: tooltip, CollectionType: "map", assign: func(a argument) bool {
		*destination = a.Map
		return len(a.String)+len(a.Array) == 0
	}}
}
