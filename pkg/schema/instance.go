package schema

import (
	"encoding/json"
	"math"
	"strconv"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/spring"
)

// instance is a part of a value in the form that the library validates. It contains secret values.
type instance struct {
	value   any
	binding *document.Binding
	// children is keyed as the library's locations are: by a member's name or an item's index.
	children map[string]*instance
}

// instanceBuilder spells a value's keys as a schema does, and converts its text to the schema's types.
type instanceBuilder struct {
	format  naming.Format
	hasType map[*document.Binding]bool
}

func (b instanceBuilder) isSpring() bool { return b.format == naming.FormatSpringJSON }

func (b instanceBuilder) build(binding *document.Binding, s *shape) *instance {
	if len(s.types) > 0 {
		b.hasType[binding] = true
	}
	switch {
	case b.isObject(binding, s):
		return b.buildObject(binding, s)
	case binding.Type() == document.TypeArray:
		return b.buildArray(binding, s)
	default:
		return &instance{value: b.convertScalar(binding.Type(), string(binding.Text().Reveal()), s), binding: binding}
	}
}

// isObject decides for a name that Spring can bind in several ways, such as one with a scalar and with members.
func (b instanceBuilder) isObject(binding *document.Binding, s *shape) bool {
	isIndexedMap := binding.IsIndexedObject() && !s.types[document.TypeArray]
	canBeObject := len(binding.Members()) > 0 || isIndexedMap
	return binding.Type() == document.TypeObject || canBeObject && s.types[document.TypeObject]
}

func (b instanceBuilder) buildArray(binding *document.Binding, s *shape) *instance {
	array := &instance{binding: binding, children: map[string]*instance{}}
	values := make([]any, len(binding.Items()))
	for index, item := range binding.Items() {
		child := b.build(item, s.getItem(index))
		array.children[strconv.Itoa(index)], values[index] = child, child.value
	}
	array.value = values
	return array
}

// objectBuilder distributes the parts of a binding over the members of one object.
type objectBuilder struct {
	instanceBuilder
	shape    *shape
	children map[string]*instance
	// isNamed has the parts that the schema names, and hasNamedPart their ancestors.
	isNamed, hasNamedPart map[*document.Binding]bool
}

func (b instanceBuilder) buildObject(binding *document.Binding, s *shape) *instance {
	builder := objectBuilder{b, s, map[string]*instance{}, map[*document.Binding]bool{}, map[*document.Binding]bool{}}
	for _, name := range s.names {
		part := binding.FindKey(name)
		if part == nil {
			continue
		}
		builder.children[name] = b.build(part, s.getMember(name))
		builder.isNamed[part] = true
		for ancestor := part.Parent(); ancestor != binding; ancestor = ancestor.Parent() {
			builder.hasNamedPart[ancestor] = true
		}
	}
	builder.addOtherMembers(binding.Items(), "")
	builder.addOtherMembers(binding.Members(), "")
	values := make(map[string]any, len(builder.children))
	for name, child := range builder.children {
		values[name] = child.value
	}
	return &instance{value: values, binding: binding, children: builder.children}
}

// addOtherMembers adds the parts that the schema does not name. Where it expects a scalar, the elements of a nested
// name are joined with dots, as Spring joins the key of a Map.
func (b objectBuilder) addOtherMembers(parts []*document.Binding, prefix string) {
	for _, part := range parts {
		name := prefix + part.Name()
		memberShape := b.shape.getMember(name)
		isSplit := !part.IsLeaf() && b.isSpring() && (b.hasNamedPart[part] || b.expectsLongerName(part, memberShape))
		if !isSplit && !b.isNamed[part] {
			b.children[name] = b.build(part, memberShape)
		}
		isComplete := b.isNamed[part] && !part.IsLeaf() || b.isObject(part, memberShape) && !isSplit
		if !isComplete {
			b.addOtherMembers(part.Members(), name+".")
		}
	}
}

func (b objectBuilder) expectsLongerName(part *document.Binding, memberShape *shape) bool {
	expectsScalar := len(memberShape.types) > 0 && !memberShape.types[document.TypeObject]
	matchesNoPattern := b.shape.hasPatterns && len(memberShape.assertions) == 0 && !part.IsJSONObject()
	return expectsScalar || matchesNoPattern
}

// convertScalar returns the scalar as it is, unless the schema expects another type that the app would convert it to.
func (b instanceBuilder) convertScalar(actual document.Type, text string, s *shape) any {
	expected := s.types
	if len(expected) == 0 && actual == document.TypeString {
		expected = s.impliedTypes
	}
	if !expected[actual] && actual != document.TypeNull && b.format != naming.FormatFile {
		if converted := b.convertText(actual, text, expected, s); converted != nil {
			return converted
		}
	}
	switch actual {
	case document.TypeNumber:
		return newNumber(text)
	case document.TypeBoolean:
		return text == "true"
	case document.TypeString:
		return text
	default:
		return nil
	}
}

// convertText returns nil if the text converts to none of the expected types.
func (b instanceBuilder) convertText(actual document.Type, text string, expected typeSet, s *shape) any {
	isText := actual == document.TypeString
	if expected[document.TypeString] {
		return text
	}
	if number := spring.ParseNumber(text); number != nil && isText && expected[document.TypeNumber] {
		digitCount, _ := number.FloatPrec()
		return json.Number(number.FloatString(digitCount))
	}
	if boolean, isValid := spring.ParseBoolean(text); isValid && isText && expected[document.TypeBoolean] {
		return boolean
	}
	if !expected[document.TypeArray] || !b.isSpring() {
		return nil
	}
	items := []any{}
	for index, item := range spring.SplitList(text) {
		if itemShape := s.getItem(index); itemShape.types[document.TypeArray] { // a recursive list would never end
			items = append(items, item)
		} else {
			items = append(items, b.convertScalar(document.TypeString, item, itemShape))
		}
	}
	return items
}

// newNumber rounds a number that is too long for the library's exact arithmetic.
func newNumber(text string) json.Number {
	const maxPlainLength = 5 // too short for an exponent of four digits
	if len(text) <= maxPlainLength || spring.ParseNumber(text) != nil {
		return json.Number(text)
	}
	rounded, _ := strconv.ParseFloat(text, 64)
	rounded = max(min(rounded, math.MaxFloat64), -math.MaxFloat64)
	return json.Number(strconv.FormatFloat(rounded, 'g', -1, 64))
}
