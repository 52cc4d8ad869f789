package document

import (
	"slices"
	"strconv"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/suggest"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// Origin is a tier's common keys, one of its blocks, or a mounted file.
type Origin struct {
	Source string `json:"source"`
	Block  string `json:"block,omitempty"`
	IsFile bool   `json:"file,omitempty"`
}

func (o Origin) String() string {
	switch {
	case o.IsFile:
		return o.Source + " file"
	case o.Block == "":
		return o.Source + " common"
	default:
		return o.Source + " block " + strconv.Quote(o.Block)
	}
}

func (l *layer) getOrigin() Origin { return Origin{Source: l.document.source, Block: l.block} }

// Setting is the origin of one key of an app's value.
type Setting struct {
	Path string `json:"path"`
	// Variable is set if the app receives the key as a variable of its own.
	Variable string `json:"variable,omitempty"`
	SetBy    Origin `json:"setBy"`
	// Value is set only for a public key.
	Value string `json:"value,omitempty"`
	// Overridden lists the layers that SetBy overrides, highest first.
	Overridden []Origin `json:"overrode,omitempty"`

	flatName string
}

// Explain returns the app's keys at or below key, which may be empty, spelled in any way that Spring accepts,
// a variable's name or a file's mount path. The stack's documents must have parsed.
func (s Stack) Explain(app, key string) ([]Setting, error) {
	all := s.appendFileSettings(app, s.appendSettings(s.mergeTiers(app), nil, "", nil, []Setting{}))
	if s.Formats.GetAppFormat(app).Format != naming.FormatEnv {
		for i := range all {
			all[i].Variable = ""
		}
	}
	if key == "" {
		return all, nil
	}
	paths := make([]string, len(all))
	var matching []Setting
	for i, setting := range all {
		paths[i] = setting.Path
		isExactMatch := setting.Path == key || setting.Variable == key
		if isExactMatch || !setting.SetBy.IsFile && parsePropertyName(setting.flatName).isMatchedBy(key) {
			matching = append(matching, setting)
		}
	}
	if len(matching) == 0 {
		return nil, usererror.New("%s has no key %q", app, key).Hint("%s", suggest.FormatNearest(key, paths))
	}
	return matching, nil
}

func (s Stack) appendSettings(
	object *node,
	keyPath path,
	prefix string,
	replacedAbove []*node,
	all []Setting,
) []Setting {
	for _, entry := range object.members {
		childPath := append(keyPath, entry.name) //nolint:gocritic // the traversal shares one stack
		name := prefix + "." + entry.name
		replaced := slices.Concat(replacedAbove, entry.replaced)
		if len(entry.value.members) > 0 {
			all = s.appendSettings(entry.value, childPath, name, replaced, all)
			continue
		}
		setting := Setting{
			Path:       childPath.String(),
			SetBy:      entry.value.layer.getOrigin(),
			Overridden: s.listOrigins(replaced),
			flatName:   name,
		}
		if entry.value.kind != kindNull {
			setting.Variable = formatVariableName(childPath)
		}
		all = append(all, setting)
	}
	return all
}

// listOrigins returns the layers that define the nodes, highest first.
func (s Stack) listOrigins(nodes []*node) []Origin {
	var layers []*layer
	for _, n := range nodes {
		n.visitLeaves(nil, func(_ path, leaf *node) { layers = append(layers, leaf.layer) })
	}
	slices.SortFunc(layers, func(a, b *layer) int { return s.compareLayers(b, a) })
	var origins []Origin
	for _, l := range slices.Compact(layers) {
		origins = append(origins, l.getOrigin())
	}
	return origins
}
