package profile

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/grouping"
	"github.com/tiersecret/kubectl-tiersecret/pkg/schema"
)

// Schema is an inferred JSON Schema. It has key names and types, and no value.
type Schema struct {
	Dialect    string             `json:"$schema,omitempty"`
	Types      TypeList           `json:"type,omitempty"`
	Format     string             `json:"format,omitempty"`
	Pattern    string             `json:"pattern,omitempty"`
	MinLength  int                `json:"minLength,omitzero"`
	MinItems   int                `json:"minItems,omitzero"`
	Required   []string           `json:"required,omitempty"`
	Properties map[string]*Schema `json:"properties,omitempty"`
	PerApp     map[string]*Schema `json:"x-perApp,omitempty"`
}

// schemaNode has what the fleet's values have under one name.
type schemaNode struct {
	spelling string
	members  map[string]*schemaNode
	// leaves are the distinct keys that end here.
	leaves map[*key]bool
	// values are those that have the name.
	values map[*appValue]bool
}

func newSchemaNode(spelling string) *schemaNode {
	return &schemaNode{spelling, map[string]*schemaNode{}, map[*key]bool{}, map[*appValue]bool{}}
}

// InferSchema returns a schema that all profiles satisfy, apart from likely mistakes, which the checks then report:
// a misspelling of a common key, and a word where nearly all tenants have a number or a boolean.
func InferSchema(profiles []*Profile) *Schema {
	index := newIndex(profiles)
	root := newSchemaNode("")
	var configured []*appValue
	for _, p := range profiles {
		for valueIndex := range p.values {
			if value := &p.values[valueIndex]; len(value.keys) > 0 {
				configured = append(configured, value)
				root.addValue(value, index)
			}
		}
	}
	inferred := root.describe(configured)
	inferred.Dialect = "https://json-schema.org/draft/2020-12/schema"
	inferred.PerApp = root.describeApps(groupFleetApps(profiles), configured, min(len(profiles), 2))
	return inferred
}

func newIndex(profiles []*Profile) *Index {
	index := &Index{}
	for _, p := range profiles {
		index.Add(p)
	}
	return index
}

func (n *schemaNode) addValue(value *appValue, index *Index) {
	for _, k := range value.keys {
		if isLikelyMisspelling(k, value, index) {
			continue
		}
		descendant := n
		for _, element := range k.elements {
			id := document.ParseName(element).String()
			if descendant.members[id] == nil {
				descendant.members[id] = newSchemaNode(element)
			}
			descendant = descendant.members[id]
			descendant.values[value] = true
		}
		descendant.leaves[k] = true
	}
}

func isLikelyMisspelling(k *key, value *appValue, index *Index) bool {
	if index.isCommon(index.keys[k.id]) {
		return false
	}
	for _, match := range index.GetCommonKeys().FindNearMisses(document.ParseName(k.name)) {
		if !slices.ContainsFunc(value.keys, func(other *key) bool { return other.name == match.Name.String() }) {
			return true
		}
	}
	return false
}

func (n *schemaNode) isInAll(values []*appValue) bool {
	return !slices.ContainsFunc(values, func(value *appValue) bool { return !n.values[value] })
}

// describe requires the members that all values have.
func (n *schemaNode) describe(values []*appValue) *Schema {
	var leaves []traits
	for k := range n.leaves {
		leaves = append(leaves, k.computeTraits())
	}
	if len(n.members) == 0 {
		return describeLeaves(removeMistypedText(leaves))
	}
	described := &Schema{Properties: map[string]*Schema{}}
	if len(leaves) == 0 {
		described.Types = TypeList{document.TypeObject}
	}
	for _, member := range n.members {
		described.Properties[member.spelling] = member.describe(values)
		if member.isInAll(values) {
			described.Required = append(described.Required, member.spelling)
		}
	}
	slices.Sort(described.Required)
	return described
}

// describeApps returns what each list of apps requires in addition. An app that fewer than minTenantCount tenants have
// shows nothing about what is required.
func (n *schemaNode) describeApps(groups []appGroup, all []*appValue, minTenantCount int) map[string]*Schema {
	blocks := map[string]*Schema{}
	var apps []string
	for _, group := range groups {
		block := n.describeAdditions(group.values, all)
		if block == nil || len(group.tenants) < minTenantCount {
			continue
		}
		for _, app := range group.apps {
			blocks[app] = block
			apps = append(apps, app)
		}
	}
	slices.Sort(apps)
	merged := map[string]*Schema{}
	for _, group := range grouping.ByKey(apps, func(app string) string { return string(blocks[app].Encode()) }) {
		merged[strings.Join(group, ", ")] = blocks[group[0]]
	}
	return merged
}

// describeAdditions requires the members that all of values have, and some of all lack. It is nil if there are none.
func (n *schemaNode) describeAdditions(values, all []*appValue) *Schema {
	described := &Schema{Properties: map[string]*Schema{}}
	for _, member := range n.members {
		if !member.isInAll(values) {
			continue
		}
		if !member.isInAll(all) {
			described.Required = append(described.Required, member.spelling)
		}
		if below := member.describeAdditions(values, all); below != nil {
			described.Properties[member.spelling] = below
		}
	}
	if len(described.Required)+len(described.Properties) == 0 {
		return nil
	}
	slices.Sort(described.Required)
	return described
}

// removeMistypedText removes a few tenants' words from among numbers or booleans. They would otherwise allow any text.
func removeMistypedText(leaves []traits) []traits {
	const minTenantsPerOutlier = 10
	isWord := func(k traits) bool {
		return k.textType == document.TypeString && k.unitFormat == "" && !k.isResolvedLater
	}
	tenants, outliers, isTyped := map[string]bool{}, map[string]bool{}, false
	for _, k := range leaves {
		tenants[k.tenant.Name] = true
		isTyped = isTyped || k.jsonType == document.TypeNumber || k.jsonType == document.TypeBoolean
		if isWord(k) {
			outliers[k.tenant.Name] = true
		}
	}
	if !isTyped || minTenantsPerOutlier*len(outliers) > len(tenants) {
		return leaves
	}
	return slices.DeleteFunc(leaves, isWord)
}

func describeLeaves(leaves []traits) *Schema {
	described := &Schema{Types: inferTypes(leaves)}
	isFilled := !slices.ContainsFunc(leaves, func(k traits) bool { return k.isEmpty })
	if isFilled && slices.Contains(described.Types, document.TypeArray) {
		described.MinItems = 1
	}
	if !slices.Contains(described.Types, document.TypeString) {
		return described
	}
	if isFilled {
		described.MinLength = 1
	}
	if !slices.ContainsFunc(leaves, func(k traits) bool { return !k.namesTenant }) {
		described.Pattern = schema.TenantVariable
	}
	described.Format = inferUnitFormat(leaves)
	return described
}

// inferTypes counts text as a number or a boolean only if some tenant has a real one, because an ID can look like one.
func inferTypes(leaves []traits) TypeList {
	isPresent := map[document.Type]bool{}
	for _, k := range leaves {
		if k.jsonType != document.TypeString {
			isPresent[k.jsonType] = true
		}
	}
	hasOtherType := len(isPresent) > 0
	for _, k := range leaves {
		isConverted := isPresent[k.textType] || k.isResolvedLater && hasOtherType
		if k.jsonType == document.TypeString && !isConverted {
			isPresent[document.TypeString] = true
		}
	}
	return slices.Sorted(maps.Keys(isPresent))
}

// inferUnitFormat returns the format of the leaves that have a unit, if all others are integers.
func inferUnitFormat(leaves []traits) (format string) {
	for _, k := range leaves {
		if k.isInteger || k.isResolvedLater {
			continue
		}
		format = cmp.Or(format, k.unitFormat)
		if k.unitFormat == "" || k.unitFormat != format {
			return ""
		}
	}
	return format
}

// SuggestUniqueKeys returns the keys whose text is long and different in each tenant, sorted.
func SuggestUniqueKeys(profiles []*Profile) []string {
	index, isExcluded := newIndex(profiles), map[string]bool{}
	for _, p := range profiles {
		for _, k := range p.shared {
			isExcluded[k.id] = isExcluded[k.id] || !k.isLongText()
		}
	}
	var paths []string
	for id, entry := range index.keys {
		isInAll := len(entry.tenants) == len(profiles) && len(profiles) > 1
		if isInAll && !isExcluded[id] && entry.isDistinct("") {
			paths = append(paths, entry.spelling)
		}
	}
	slices.Sort(paths)
	return paths
}
