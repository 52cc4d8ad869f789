package helmvalues

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

// selectorPattern matches a template expression such as .Values.web.env, ($.Values.web).env or $service.env.
var selectorPattern = regexp.MustCompile(`(?:\)?\.[A-Za-z_]\w*)+`)

// Template is the text of a template, whose .Values are at Prefix in the values of the top-level chart.
type Template struct {
	Prefix []string
	Text   []byte
}

// ListCandidates returns the values that may carry a part of the injection, in rounds. A round has each path once.
// The candidates are those that the values declare, and those that the templates read.
func (v Values) ListCandidates(templates []Template) [][]Key {
	paths := v.listPaths(templates)
	var rounds [][]Key
	for _, id := range slices.Sorted(maps.Keys(paths)) {
		path := paths[id]
		forms := listForms(path[len(path)-1], v.getEffective(path))
		if slices.Equal(path, v.SecretNameKey) && len(v.getEffective(path).Children()) == 0 {
			forms = []Form{FormSecretName}
		} else if slices.Equal(path, v.AnnotationsKey) {
			forms = []Form{FormAnnotations}
		}
		for index, form := range forms {
			if key := (Key{path, form}); v.isApplicable(key) && v.isSettable(path) {
				rounds = append(rounds, make([][]Key, max(index+1-len(rounds), 0))...)
				rounds[index] = append(rounds[index], key)
			}
		}
	}
	return rounds
}

func (v Values) listPaths(templates []Template) map[string][]string {
	paths := map[string][]string{}
	addPath := func(path []string) { paths[strings.Join(path, "\x00")] = path }
	addPath(v.SecretNameKey)
	addPath(v.AnnotationsKey)
	// A component is a mapping that a template may reach through a variable or the dot.
	var components [][]string
	apps := append([]string{v.Request.App}, v.OtherApps...)
	for _, layer := range v.listLayers() {
		walkMappings(layer.Root, layer.Prefix, func(node *yamledit.Node, path []string) {
			addPath(path)
			isApp := slices.ContainsFunc(apps, func(app string) bool { return namesApp(path[len(path)-1:], app) })
			if node.Get("image").Exists() || isApp {
				components = append(components, path)
			}
		})
	}
	for _, template := range templates {
		for _, selector := range selectorPattern.FindAllString(string(template.Text), -1) {
			names := strings.Split(strings.ReplaceAll(selector, ")", ""), ".")[1:]
			if index := slices.Index(names, "Values"); index >= 0 && index < len(names)-1 {
				addPath(slices.Concat(template.Prefix, names[index+1:]))
			} else if len(listForms(names[len(names)-1], v.Root.Get(""))) > 0 {
				for _, component := range components {
					addPath(slices.Concat(component, names))
				}
			}
		}
	}
	return paths
}

// isSettable reports whether each ancestor of path is a mapping, or is absent.
func (v Values) isSettable(path []string) bool {
	for length := 1; length < len(path); length++ {
		if ancestor := v.getEffective(path[:length]); !ancestor.IsNull() && !ancestor.IsMapping() {
			return false
		}
	}
	return true
}

// GuessBinding returns the configured keys if a template has the name of the Secret's key, and otherwise nil.
func (v Values) GuessBinding(templates []Template) Binding {
	name := regexp.MustCompile(`\b` + regexp.QuoteMeta(v.SecretNameKey[len(v.SecretNameKey)-1]) + `\b`)
	isRead := slices.ContainsFunc(templates, func(template Template) bool { return name.Match(template.Text) })
	isScalar := len(v.getEffective(v.SecretNameKey).Children()) == 0
	if !isRead || !isScalar || !v.isSettable(v.SecretNameKey) {
		return nil
	}
	return Binding{{v.SecretNameKey, FormSecretName}, {v.AnnotationsKey, FormAnnotations}}
}
