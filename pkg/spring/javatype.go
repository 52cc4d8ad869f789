package spring

import (
	"math/big"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
)

// Type is a property's Java type as the metadata writes it, such as java.util.List<java.lang.Integer>.
type Type string

// scalarType is a Java type that is bound from one scalar.
type scalarType struct {
	// expected completes "write it as ...".
	expected string
	// acceptsText is called for non-empty text, and acceptsNumber for the text of a JSON number.
	acceptsText, acceptsNumber func(string) bool
	acceptsBoolean             bool
}

func (t Type) findScalarType() (scalarType, bool) {
	acceptAll := func(string) bool { return true }
	switch t {
	case "java.lang.Boolean":
		isBoolean := func(text string) bool {
			_, isValid := ParseBoolean(text)
			return isValid || strings.TrimSpace(text) == ""
		}
		return scalarType{"true or false", isBoolean, func(string) bool { return false }, true}, true
	case "java.lang.Byte":
		return newIntegerType("an integer of 8 bits", 8), true
	case "java.lang.Short":
		return newIntegerType("an integer of 16 bits", 16), true
	case "java.lang.Integer":
		return newIntegerType("an integer of 32 bits", 32), true
	case "java.lang.Long":
		return newIntegerType("an integer of 64 bits", 64), true
	case "java.lang.Float", "java.lang.Double":
		isFloat := func(text string) bool { return floatPattern.MatchString(removeWhitespace(text)) }
		return scalarType{"a number", isFloat, acceptAll, false}, true
	case "java.math.BigDecimal":
		isDecimal := func(text string) bool { return decimalPattern.MatchString(removeWhitespace(text)) }
		return scalarType{"a number", isDecimal, acceptAll, false}, true
	case "java.time.Duration":
		const expected = "an integer with ns, us, ms, s, m, h or d, or in ISO 8601"
		return scalarType{expected, IsDuration, IsDuration, false}, true
	case "java.time.Period":
		return scalarType{"integers with y, m, w or d, or in ISO 8601", IsPeriod, IsPeriod, false}, true
	case "org.springframework.util.unit.DataSize":
		return scalarType{"an integer with B, KB, MB, GB or TB", IsDataSize, IsDataSize, false}, true
	case "java.lang.String":
		return scalarType{"one string", acceptAll, acceptAll, true}, true
	default:
		return scalarType{}, false
	}
}

func newIntegerType(expected string, bitCount int) scalarType {
	isInRange := func(value *big.Int) bool {
		if value.Sign() < 0 {
			value = new(big.Int).Not(value)
		}
		return value.BitLen() < bitCount
	}
	return scalarType{
		expected: expected,
		acceptsText: func(text string) bool {
			value := ParseInteger(text)
			return value != nil && isInRange(value)
		},
		acceptsNumber: func(text string) bool { // Spring truncates a fraction
			value := ParseNumber(text)
			return value != nil && isInRange(new(big.Int).Quo(value.Num(), value.Denom()))
		},
	}
}

// splitGeneric returns the type without its arguments, and its last argument.
func (t Type) splitGeneric() (raw, lastArgument Type) {
	if item, isArray := strings.CutSuffix(string(t), "[]"); isArray {
		return "java.util.List", Type(item)
	}
	name, arguments, _ := strings.Cut(strings.TrimSuffix(string(t), ">"), "<")
	if strings.HasSuffix(name, "Map") {
		_, arguments, _ = strings.Cut(arguments, ",")
	}
	return Type(name), Type(strings.TrimSpace(arguments))
}

func (t Type) isList() bool {
	raw, _ := t.splitGeneric()
	return raw == "java.util.List" || raw == "java.util.Set" || raw == "java.util.Collection"
}

func (t Type) isMap() bool {
	raw, _ := t.splitGeneric()
	return raw == "java.util.Map" || raw == "java.util.Properties"
}

// Mismatch is a part of a value that Spring cannot convert.
type Mismatch struct {
	At   *document.Binding
	Type Type
	// Expected completes "write it as ...".
	Expected string
}

// ListMismatches returns the parts of value that Spring could not bind to t.
// It accepts every value for a type whose conversion the metadata does not describe, such as an enum.
func (t Type) ListMismatches(value *document.Binding) []Mismatch {
	_, argument := t.splitGeneric()
	if scalar, isScalar := t.findScalarType(); isScalar && !scalar.accepts(value) {
		return []Mismatch{{value, t, scalar.expected}}
	}
	switch {
	case t.isList():
		return argument.listItemMismatches(value)
	case t.isMap():
		return t.listEntryMismatches(value)
	default:
		return nil
	}
}

func (s scalarType) accepts(value *document.Binding) bool {
	text := string(value.Text().Reveal())
	switch value.Type() {
	case document.TypeString:
		return s.acceptsString(text)
	case document.TypeNumber:
		return s.acceptsNumber(text)
	case document.TypeBoolean:
		return s.acceptsBoolean
	default:
		return value.IsEmpty()
	}
}

func (s scalarType) acceptsString(text string) bool {
	return text == "" || IsResolvedAtStartup(text) || s.acceptsText(text)
}

// listItemMismatches checks a list whose items have the type t.
func (t Type) listItemMismatches(list *document.Binding) []Mismatch {
	var mismatches []Mismatch
	for _, item := range list.Items() {
		mismatches = append(mismatches, t.ListMismatches(item)...)
	}
	scalar, isScalar := t.findScalarType()
	if !isScalar || !list.Type().IsScalar() {
		return mismatches
	}
	text := string(list.Text().Reveal())
	isInvalid := func(item string) bool { return !scalar.acceptsString(item) }
	if !IsResolvedAtStartup(text) && slices.ContainsFunc(SplitList(text), isInvalid) {
		mismatches = append(mismatches, Mismatch{list, t, "a list in which each item is " + scalar.expected})
	}
	return mismatches
}

// listEntryMismatches checks a value of the map type t. The key of a scalar entry can contain dots.
func (t Type) listEntryMismatches(entries *document.Binding) []Mismatch {
	isUnknown := entries.IsEmpty() || IsResolvedAtStartup(string(entries.Text().Reveal()))
	if entries.Type().IsScalar() && len(entries.Members()) == 0 && !isUnknown {
		return []Mismatch{{entries, t, "an object"}}
	}
	_, valueType := t.splitGeneric()
	if _, isScalar := valueType.findScalarType(); !isScalar {
		return nil
	}
	var mismatches []Mismatch
	for entry := range entries.Leaves() {
		if entry.Type().IsScalar() {
			mismatches = append(mismatches, valueType.ListMismatches(entry)...)
		}
	}
	return mismatches
}
