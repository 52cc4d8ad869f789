package config

import (
	"maps"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/suggest"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

// MaxMappingKeys is the limit of one mapping. yaml.v3 compares each pair of its keys, which takes seconds for 50,000.
const MaxMappingKeys = 2000

// shapeChecker caches the result of listKeyTypes, because a fleet's config has an entry for each tenant.
type shapeChecker map[reflect.Type]map[string]reflect.Type

// checkShape checks a node without aliases against a Go type. Unlike yaml.v3's errors, its errors name the key and
// never quote the value.
func (c shapeChecker) checkShape(node *yaml.Node, shape reflect.Type, key string) error {
	// A map whose entries were commented out would otherwise deliver every key of its source.
	if node.Tag == "!!null" && shape != reflect.TypeFor[document.KeyMap]() {
		return nil
	}
	if shape == reflect.TypeFor[yaml.Node]() { // it is checked when it is decoded
		return nil
	}
	newTypeError := func(expected string) error {
		return usererror.New("line %d: %s must be %s", node.Line, key, expected).
			Hint(`see tiersecret.schema.json; text that starts with "{" needs quotes`)
	}
	switch shape.Kind() {
	case reflect.Pointer:
		return c.checkShape(node, shape.Elem(), key)
	case reflect.Int:
		if node.Tag != "!!int" || node.Decode(new(int)) != nil {
			return newTypeError("an integer")
		}
	case reflect.Float64:
		if node.Decode(new(float64)) != nil {
			return newTypeError("a number")
		}
	case reflect.String:
		if node.Kind != yaml.ScalarNode {
			return newTypeError("text")
		}
	case reflect.Bool:
		if node.Decode(new(bool)) != nil {
			return newTypeError("true or false")
		}
	case reflect.Slice:
		if node.Kind != yaml.SequenceNode {
			return newTypeError("a list")
		}
		for _, item := range node.Content {
			if err := c.checkShape(item, shape.Elem(), "an entry of "+key); err != nil {
				return err
			}
		}
	default:
		if node.Kind != yaml.MappingNode {
			return newTypeError("a mapping")
		}
		if keyCount := len(node.Content) / 2; keyCount > MaxMappingKeys {
			return usererror.New("line %d: %s has %d keys, and the limit is %d", node.Line, key, keyCount, MaxMappingKeys).
				Hint("split the fleet over several files")
		}
		return c.checkKeys(node, shape)
	}
	return nil
}

func (c shapeChecker) checkKeys(mapping *yaml.Node, shape reflect.Type) error {
	if c[shape] == nil {
		c[shape] = listKeyTypes(shape)
	}
	fields := c[shape]
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, field := pair[0], fields[pair[0].Value]
		switch {
		case shape.Kind() == reflect.Map:
			field = shape.Elem()
		case field == nil:
			return usererror.New("line %d: unknown key %q", key.Line, key.Value).
				Hint("%s", suggest.FormatNearest(key.Value, slices.Sorted(maps.Keys(fields))))
		}
		if err := c.checkShape(pair[1], field, key.Value); err != nil {
			return err
		}
	}
	return nil
}

// listKeyTypes returns the YAML keys of a struct and of its inlined structs, with their types.
func listKeyTypes(shape reflect.Type) map[string]reflect.Type {
	keys := map[string]reflect.Type{}
	if shape.Kind() == reflect.Struct {
		for _, field := range reflect.VisibleFields(shape) {
			if field.IsExported() && !field.Anonymous {
				keys[field.Tag.Get("yaml")] = field.Type
			}
		}
	}
	return keys
}
