package resolve

import (
	"cmp"
	"slices"
	"sync"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// evaluation is what the sources give each app at one combination of versions.
type evaluation struct {
	tiers snapshot.Tiers
	stack document.Stack
	// values is nil if a document cannot be parsed.
	values   map[string]document.Value
	findings document.Findings
	// indexed is keyed by the apps' layers, which most apps share.
	indexed boundedCache[*sourcedValue]
}

// sourcedValue is an app's desired value, with the origin of its keys.
type sourcedValue struct {
	document.KeyedValue
	// getOrigins returns the index of the tier that sets each key.
	getOrigins func() map[document.Key]int
	// getRotatingKeys returns the keys that a rotating tier sets, sorted.
	getRotatingKeys func() []state.RotatingKey
}

func newEvaluation(stack document.Stack, tiers snapshot.Tiers) *evaluation {
	values, findings := stack.Resolve()
	return &evaluation{tiers: tiers, stack: stack, values: values, findings: findings}
}

// getValue returns the zero value for an app that has no config.
func (e *evaluation) getValue(app string) *sourcedValue {
	layerKey := ""
	if e.values[app].Hash != "" {
		layerKey = "layers " + e.stack.ComputeLayerKey(app)
	}
	return e.indexed.get(layerKey, func() *sourcedValue {
		value := &sourcedValue{KeyedValue: e.stack.IndexKeys(app, e.values[app])}
		value.getOrigins = sync.OnceValue(func() map[document.Key]int { return e.listOrigins(app, value.KeyedValue) })
		value.getRotatingKeys = sync.OnceValue(
			func() []state.RotatingKey { return e.selectRotating(app, value.getOrigins()) },
		)
		return value
	})
}

func (e *evaluation) listOrigins(app string, value document.KeyedValue) map[document.Key]int {
	origins, indexes := map[document.Key]int{}, map[*document.Document]int{}
	for index, tier := range e.tiers {
		indexes[tier.Document] = index
		for _, mountPath := range tier.Config.MountPaths[app] {
			if value.Has(document.Key(mountPath)) {
				origins[document.Key(mountPath)] = index
			}
		}
	}
	for key, origin := range value.ListOrigins() {
		origins[key] = indexes[origin]
	}
	return origins
}

func (e *evaluation) selectRotating(app string, origins map[document.Key]int) []state.RotatingKey {
	var keys []state.RotatingKey
	for key, index := range origins {
		if tier := e.tiers[index]; tier.Config.Rotates && !key.IsVariable() {
			keys = append(
				keys,
				state.RotatingKey{Key: key, Source: tier.Version.GetName(), Mapping: findMapping(tier, app, key)},
			)
		}
	}
	slices.SortFunc(keys, func(a, b state.RotatingKey) int { return cmp.Compare(a.Key, b.Key) })
	return keys
}

// listRotatingKeys indexes the app's value only if a tier rotates.
func (e *evaluation) listRotatingKeys(app string) []state.RotatingKey {
	if !slices.ContainsFunc(e.tiers, func(tier snapshot.Tier) bool { return tier.Config.Rotates }) {
		return nil
	}
	return e.getValue(app).getRotatingKeys()
}

// findOrigin returns the tier that sets the app's key, and its index, which is -1 if there is none.
func (e *evaluation) findOrigin(app string, key document.Key) (snapshot.Tier, int) {
	index, isSet := e.getValue(app).getOrigins()[key]
	if !isSet {
		return snapshot.Tier{}, -1
	}
	return e.tiers[index], index
}

// findMapping returns the source's key that the tier maps to the app's key or, for a file, its extraction.
// It returns "" if there is neither.
func findMapping(tier snapshot.Tier, app string, key document.Key) string {
	for destination, sourceKey := range tier.Config.Map {
		if document.NewKey(destination).Covers(key) {
			return sourceKey
		}
	}
	return tier.Config.Extractions[app][string(key)].Describe()
}
