package schema

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/keytree"
)

// maxKeyCount bounds the known keys of a recursive schema, which has infinitely many.
const maxKeyCount = 20_000

type typeSet map[document.Type]bool

// shape summarizes the subschemas that can apply to one key. It says how to spell and convert a value, and leaves the
// verdict to the library.
type shape struct {
	// assertions constrain the key, and conditions only test it, under if or not.
	assertions, conditions schemas
	// types are those that the assertions name, and impliedTypes those that any other keyword is about.
	types, impliedTypes typeSet
	// names are the members that any of the subschemas names, sorted.
	names       []string
	hasPatterns bool
	// prefixLength is the number of leading items that have a schema of their own.
	prefixLength int

	members map[string]*shape
	items   map[int]*shape
	// otherMember is the shape of any member that is not in names, unless hasPatterns.
	otherMember *shape
}

func newShape(assertions, conditions schemas) *shape {
	s := &shape{types: typeSet{}, impliedTypes: typeSet{}, members: map[string]*shape{}, items: map[int]*shape{}}
	s.assertions = collectClosure(assertions, func(schema *jsonschema.Schema) schemas {
		return slices.Concat(listAssertions(schema), listDynamicTargets(schema))
	})
	for _, schema := range s.assertions {
		conditions = slices.Concat(conditions, listConditions(schema))
		s.types.addStated(schema)
	}
	s.conditions = collectClosure(conditions, func(schema *jsonschema.Schema) schemas {
		return slices.Concat(listAssertions(schema), listConditions(schema))
	})
	for _, schema := range slices.Concat(s.assertions, s.conditions) {
		s.impliedTypes.addStated(schema)
		if schema.Minimum != nil || schema.Maximum != nil {
			s.impliedTypes[document.TypeNumber] = true
		}
		s.names = append(s.names, listMemberNames(schema)...)
		s.hasPatterns = s.hasPatterns || len(schema.PatternProperties) > 0
		s.prefixLength = max(s.prefixLength, len(listPrefixItems(schema)))
	}
	slices.Sort(s.names)
	s.names = slices.Compact(s.names)
	return s
}

// addStated adds the types of type, const and enum.
func (t typeSet) addStated(schema *jsonschema.Schema) {
	if schema.Types != nil {
		for _, name := range schema.Types.ToStrings() {
			if name == "integer" {
				name = string(document.TypeNumber)
			}
			t[document.Type(name)] = true
		}
	}
	if schema.Const != nil {
		t[getType(*schema.Const)] = true
	}
	if schema.Enum != nil {
		for _, value := range schema.Enum.Values {
			t[getType(value)] = true
		}
	}
}

func getType(value any) document.Type {
	switch value.(type) {
	case string:
		return document.TypeString
	case json.Number:
		return document.TypeNumber
	case bool:
		return document.TypeBoolean
	case []any:
		return document.TypeArray
	case map[string]any:
		return document.TypeObject
	default:
		return document.TypeNull
	}
}

func listMemberNames(schema *jsonschema.Schema) []string {
	names := slices.AppendSeq(slices.Clone(schema.Required), maps.Keys(schema.Properties))
	names = slices.AppendSeq(names, maps.Keys(schema.DependentSchemas))
	for name, required := range schema.DependentRequired {
		names = append(append(names, name), required...)
	}
	for name, dependency := range schema.Dependencies {
		required, _ := dependency.([]string)
		names = append(append(names, name), required...)
	}
	return names
}

func listPrefixItems(schema *jsonschema.Schema) schemas {
	if tuple, isTuple := schema.Items.(schemas); isTuple {
		return tuple
	}
	return schema.PrefixItems
}

// derive returns the shape of the subschemas that selectChildren returns for each of s.
func (s *shape) derive(selectChildren func(*jsonschema.Schema) schemas) *shape {
	collect := func(parents schemas) (children schemas) {
		for _, parent := range parents {
			children = append(children, selectChildren(parent)...)
		}
		return removeNil(children)
	}
	return newShape(collect(s.assertions), collect(s.conditions))
}

func (s *shape) getMember(name string) *shape {
	_, isNamed := slices.BinarySearch(s.names, name)
	switch {
	case s.hasPatterns: // a pattern can depend on the tenant
		return s.deriveMember(name)
	case !isNamed:
		return s.getOtherMember()
	case s.members[name] == nil:
		s.members[name] = s.deriveMember(name)
	}
	return s.members[name]
}

func (s *shape) deriveMember(name string) *shape {
	return s.derive(func(schema *jsonschema.Schema) schemas {
		children := removeNil(schemas{schema.Properties[name]})
		for pattern, child := range schema.PatternProperties {
			if pattern.MatchString(name) {
				children = append(children, child)
			}
		}
		if len(children) == 0 {
			return listOtherMemberSchemas(schema)
		}
		return children
	})
}

func (s *shape) getOtherMember() *shape {
	if s.otherMember == nil {
		s.otherMember = s.derive(listOtherMemberSchemas)
	}
	return s.otherMember
}

func listOtherMemberSchemas(schema *jsonschema.Schema) schemas {
	return appendSchemas(schemas{schema.UnevaluatedProperties}, schema.AdditionalProperties)
}

func (s *shape) getItem(index int) *shape {
	index = min(index, s.prefixLength)
	if s.items[index] == nil {
		s.items[index] = s.derive(func(schema *jsonschema.Schema) schemas {
			if prefix := listPrefixItems(schema); index < len(prefix) {
				return schemas{prefix[index]}
			}
			each, _ := schema.Items.(*jsonschema.Schema)
			children := schemas{each, schema.Items2020, schema.UnevaluatedItems, schema.Contains}
			return appendSchemas(children, schema.AdditionalItems)
		})
	}
	return s.items[index]
}

// collectKeys returns the names at and below s, the shallowest first if there are too many.
func (s *shape) collectKeys() *keytree.Tree {
	type entry struct {
		shape *shape
		keys  *keytree.Tree
		depth int
	}
	queue := []entry{{s, &keytree.Tree{}, 0}}
	for index := 0; index < len(queue) && len(queue) < maxKeyCount; index++ {
		parent := queue[index]
		if parent.depth == document.MaxDepth {
			break
		}
		for _, name := range parent.shape.names {
			queue = append(queue, entry{parent.shape.getMember(name), parent.keys.Add(name), parent.depth + 1})
		}
		if other := parent.shape.getOtherMember(); len(other.names) > 0 {
			queue = append(queue, entry{other, parent.keys.Add(document.Wildcard), parent.depth + 1})
		}
	}
	return queue[0].keys
}
