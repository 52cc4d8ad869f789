package document

import (
	"cmp"
	"fmt"
	"slices"
)

// maxBucketComparisons bounds the candidates that one property is compared with, which keeps the check linear.
const maxBucketComparisons = 64

// collision is two keys that survive the merge and that Spring binds to one property. upper has the higher precedence.
type collision struct{ upper, lower *propertyKey }

// overrideChecker finds the collisions in one app's value.
type overrideChecker struct {
	stack Stack
	// buckets has the properties of each bucket, highest precedence first.
	buckets map[string][]*property
	// definitions caches the result of findDefinitions.
	definitions map[*enclosingList]listDefinitions
	collisions  []collision
	// canLose is true for a collision in which Spring may bind the lower key, or a mix of both.
	canLose map[collision]bool
}

// checkOverrides adds a finding for each collision. The merge compares keys byte by byte, so an override that is
// spelled or nested differently does not replace the lower key, and Spring receives both.
func (s Stack) checkOverrides(tree *node, findings *collector) {
	if !mayHaveCollisions(tree) {
		return
	}
	properties, isComplete := flattenProperties(tree)
	if !isComplete {
		findings.add(
			Error,
			"value-too-large",
			&node{layer: tree.layer, offset: noOffset},
			nil,
			fmt.Sprintf(
				"the flattened property names of a value exceed %d bytes",
				maxFlattenedBytes,
			),
			"shorten the keys above its arrays",
		)
		return
	}
	checker := overrideChecker{
		stack: s, buckets: make(map[string][]*property, len(properties)),
		definitions: map[*enclosingList]listDefinitions{}, canLose: map[collision]bool{},
	}
	for _, p := range properties {
		checker.buckets[p.bucket] = append(checker.buckets[p.bucket], p)
	}
	for _, bucket := range checker.buckets {
		slices.SortFunc(bucket, func(a, b *property) int { return checker.comparePrecedence(b, a) })
	}
	for _, p := range properties {
		if !p.hasItems() {
			isOverridden := checker.checkSameName(p)
			checker.checkEnclosingLists(p, isOverridden)
		}
	}
	for _, c := range checker.collisions {
		upper, lower := c.upper, c.lower
		message := fmt.Sprintf(
			"%s and %s (%s) are one property to Spring", upper.path, lower.path, lower.value.layer.getOrigin(),
		)
		if checker.canLose[c] {
			findings.add(Error, "override-loses", upper.value, upper.path, message+", and this override could lose",
				fmt.Sprintf("spell and nest it as %s", lower.path))
		} else {
			findings.add(Note, "property-twice", upper.value, upper.path, message, "spell and nest both the same way")
		}
	}
}

func (c *overrideChecker) comparePrecedence(a, b *property) int {
	return cmp.Or(c.stack.compareLayers(a.node.layer, b.node.layer), a.index-b.index)
}

// findHighest returns the property with the highest precedence that is the same property as name and satisfies accept,
// or nil.
func (c *overrideChecker) findHighest(bucket string, name propertyName, accept func(*property) bool) *property {
	candidates := c.buckets[bucket]
	for _, candidate := range candidates[:min(len(candidates), maxBucketComparisons)] {
		if accept(candidate) && candidate.parseName().isSameProperty(name) {
			return candidate
		}
	}
	return nil
}

// record adds a collision. isSafe means that Spring is certain to bind upper alone.
// Within one layer nothing is an override.
func (c *overrideChecker) record(upper, lower *property, isSafe bool) {
	pair := collision{upper.key, lower.key}
	if _, exists := c.canLose[pair]; !exists {
		c.collisions = append(c.collisions, pair)
	}
	c.canLose[pair] = c.canLose[pair] || !isSafe && upper.node.layer != lower.node.layer
}

// checkSameName reports whether a higher scalar has the name of p. The override is safe only if it replaces p during
// flattening: between two spellings, the result depends on the name that the app looks up.
func (c *overrideChecker) checkSameName(p *property) (isOverridden bool) {
	if c.buckets[p.bucket][0] == p {
		return false
	}
	upper := c.findHighest(p.bucket, p.parseName(), isScalarProperty)
	if upper == nil || upper == p {
		return false
	}
	c.record(upper, p, upper.flatName == p.flatName && upper.index > p.index)
	return true
}

// isScalarProperty includes an empty array, which Spring stores under the array's own name.
func isScalarProperty(p *property) bool { return !p.hasItems() }

// listDefinitions is the highest scalar and the highest non-empty array with a list's name. Either may be nil.
type listDefinitions struct {
	scalar, array *property
	// isScalarSpelledAlike reports whether the scalar's name has the same elements as the list's.
	isScalarSpelledAlike bool
}

func (c *overrideChecker) findDefinitions(list *enclosingList) listDefinitions {
	definitions, isCached := c.definitions[list]
	if !isCached && len(c.buckets[list.bucket]) > 0 {
		name := list.parseName()
		definitions.scalar = c.findHighest(list.bucket, name, isScalarProperty)
		definitions.array = c.findHighest(list.bucket, name, (*property).hasItems)
		definitions.isScalarSpelledAlike = definitions.scalar != nil &&
			slices.Equal(definitions.scalar.parseName(), name)
	}
	if !isCached {
		c.definitions[list] = definitions
	}
	return definitions
}

// checkEnclosingLists compares item with the other definitions of each list that contains it.
func (c *overrideChecker) checkEnclosingLists(item *property, isOverridden bool) {
	for list := item.list; list != nil; list = list.outer {
		definitions := c.findDefinitions(list)
		// IndexedElementsBinder ignores the items if the list's own name has a value. A null is no value.
		if scalar := definitions.scalar; scalar != nil {
			isNull := scalar.node.kind == kindNull
			if c.comparePrecedence(scalar, item) > 0 {
				c.record(scalar, item, !isNull && definitions.isScalarSpelledAlike)
			} else if !isNull {
				c.record(item, scalar, false)
			}
		}
		// A higher array replaces the list, so each lower item that it does not override would be bound in addition.
		array := definitions.array
		if array != nil && !isOverridden && c.stack.compareLayers(array.node.layer, item.node.layer) > 0 {
			c.record(array, item, false)
		}
	}
}
