package check

import (
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/keytree"
)

// listKnownKeys returns the keys of the schema and of the metadata.
func (r Rules) listKnownKeys() []*keytree.Tree {
	var trees []*keytree.Tree
	if r.Schema != nil {
		trees = append(trees, r.Schema.Keys)
	}
	if r.Metadata != nil {
		trees = append(trees, &r.Metadata.Keys)
	}
	return trees
}

func (r Rules) isKnown(name document.Name) bool {
	_, isProperty := r.Metadata.FindProperty(name) // it may be deprecated
	return isProperty || r.Schema != nil && r.Schema.Keys.Contains(name)
}

// findMisspelledKeys compares the keys of value with those of the rules.
func (c *checker) findMisspelledKeys(value *document.Binding) []problem {
	trees := c.rules.listKnownKeys()
	if len(trees) == 0 {
		return nil
	}
	var problems []problem
	for leaf := range value.Leaves() {
		if name := leaf.FullName(); !c.rules.isKnown(name) {
			problems = append(problems, findMisspelling(value, leaf, trees, "")...)
		}
	}
	return problems
}

// findRareKeys compares each added key that no other tenant has with those that most have.
func (c *checker) findRareKeys() []problem {
	var problems []problem
	for _, e := range c.edits {
		if !e.isAdded || !e.isOwn || c.rules.isKnown(e.name) {
			continue
		}
		fleet := c.getRunIndex(FromSources)
		if fleet != nil && fleet.CountOthersWithKey(e.name, c.Matcher.Name) == 0 {
			trees := []*keytree.Tree{fleet.GetCommonKeys()}
			problems = append(problems, findMisspelling(c.next, e.leaf, trees, ", which most tenants have")...)
		}
	}
	return problems
}

// findMisspelling returns a problem if leaf is a near miss of a key in trees that value lacks.
func findMisspelling(value, leaf *document.Binding, trees []*keytree.Tree, origin string) []problem {
	for _, tree := range trees {
		for _, match := range tree.FindNearMisses(leaf.FullName()) {
			if value.FindName(match.Name) != nil {
				continue
			}
			misspelling := newError(
				CodeKeyMisspelled,
				leaf,
				"looks like a misspelling of "+match.Spelling+origin,
				"rename it; if it is another key, pass --allow "+CodeKeyMisspelled+", or add it to the schema",
			)
			misspelling.subject = subjectName
			return []problem{misspelling}
		}
	}
	return nil
}

// findRenamedKeys warns about an added key that is a near miss of a removed one, unless the rules know the new name.
func (c *checker) findRenamedKeys() []problem {
	if c.current == nil {
		return nil
	}
	removed := &keytree.Tree{}
	for leaf := range c.current.Leaves() {
		if c.next.FindCounterpart(leaf) == nil {
			removed.Add(strings.Join(leaf.ListPathElements(), "."))
		}
	}
	var problems []problem
	for _, e := range c.edits {
		if !e.isAdded || c.rules.isKnown(e.name) {
			continue
		}
		if matches := removed.FindNearMisses(e.name); len(matches) > 0 {
			const hint = "check that the app reads the new name"
			problems = append(problems, newWarning(CodeKeyRenamed, e.leaf, "replaces "+matches[0].Spelling, hint))
		}
	}
	return problems
}
