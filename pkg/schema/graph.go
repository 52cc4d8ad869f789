package schema

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

// maxAppliedCount limits the subschemas that apply to one key. Nested references can double them at each level.
const maxAppliedCount = 10_000

type schemas = []*jsonschema.Schema

// listAssertions returns the subschemas that constrain the same value as s.
func listAssertions(s *jsonschema.Schema) schemas {
	list := slices.Concat(schemas{s.Ref, s.Then, s.Else}, s.AllOf, s.AnyOf, s.OneOf)
	list = slices.AppendSeq(list, maps.Values(s.DependentSchemas))
	for _, dependency := range s.Dependencies {
		list = appendSchemas(list, dependency)
	}
	return removeNil(list)
}

// listConditions returns the subschemas that only test the same value as s.
func listConditions(s *jsonschema.Schema) schemas { return removeNil(schemas{s.If, s.Not}) }

// listDynamicTargets returns the initial targets of the references whose final target depends on the path to s.
func listDynamicTargets(s *jsonschema.Schema) schemas {
	list := schemas{s.RecursiveRef}
	if s.DynamicRef != nil {
		list = append(list, s.DynamicRef.Ref)
	}
	return removeNil(list)
}

// listChildren returns the subschemas for the parts of the value.
func listChildren(s *jsonschema.Schema) schemas {
	list := schemas{s.PropertyNames, s.UnevaluatedProperties, s.Contains, s.Items2020, s.UnevaluatedItems}
	list = slices.AppendSeq(append(list, s.PrefixItems...), maps.Values(s.Properties))
	list = slices.AppendSeq(list, maps.Values(s.PatternProperties))
	for _, field := range []any{s.AdditionalProperties, s.Items, s.AdditionalItems} {
		list = appendSchemas(list, field)
	}
	return removeNil(list)
}

// appendSchemas appends what one of the library's untyped fields has.
func appendSchemas(list schemas, field any) schemas {
	switch typed := field.(type) {
	case *jsonschema.Schema:
		return append(list, typed)
	case schemas:
		return append(list, typed...)
	default:
		return list
	}
}

func removeNil(list schemas) schemas {
	return slices.DeleteFunc(list, func(s *jsonschema.Schema) bool { return s == nil })
}

// collectClosure returns roots and what listNext leads to from them, sorted by location.
func collectClosure(roots schemas, listNext func(*jsonschema.Schema) schemas) schemas {
	isSeen := map[*jsonschema.Schema]bool{}
	for queue := slices.Clone(roots); len(queue) > 0; queue = queue[1:] {
		if s := queue[0]; !isSeen[s] {
			isSeen[s] = true
			queue = append(queue, listNext(s)...)
		}
	}
	return slices.SortedFunc(maps.Keys(isSeen), func(a, b *jsonschema.Schema) int {
		return cmp.Compare(a.Location, b.Location)
	})
}

func listReachable(roots schemas) schemas {
	return collectClosure(roots, func(s *jsonschema.Schema) schemas {
		return slices.Concat(listAssertions(s), listConditions(s), listDynamicTargets(s), listChildren(s))
	})
}

// validateReferences rejects references that would apply to one value for ever, or for too long.
// A recursive schema is valid if each round descends into the value.
func validateReferences(subschemas schemas) error {
	const inProgress = -1
	counts := map[*jsonschema.Schema]int{}
	var countApplied func(s *jsonschema.Schema) (int, error)
	countApplied = func(s *jsonschema.Schema) (int, error) {
		if counts[s] == inProgress {
			return 0, usererror.New("a cycle of references leads from %s back to it", s.Location).
				Hint("remove one $ref of the cycle; a schema may refer to itself only below properties or items")
		}
		if counts[s] > 0 {
			return counts[s], nil
		}
		counts[s] = inProgress
		total := 1
		for _, next := range slices.Concat(listAssertions(s), listConditions(s)) {
			count, err := countApplied(next)
			if err != nil {
				return 0, err
			}
			total += count
		}
		if total > maxAppliedCount {
			return 0, fmt.Errorf("%s applies more than %d subschemas to one key", s.Location, maxAppliedCount)
		}
		counts[s] = total
		return total, nil
	}
	for _, s := range subschemas {
		if _, err := countApplied(s); err != nil {
			return err
		}
	}
	return nil
}
