package check

import (
	"fmt"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/spring"
)

// findUnboundKeys applies the metadata to the members of parent, and to all below them.
func (c *checker) findUnboundKeys(parent *document.Binding) []problem {
	metadata := c.rules.Metadata
	if metadata == nil {
		return nil
	}
	var problems []problem
	for _, key := range parent.Members() {
		name := key.FullName()
		isGroup := metadata.HasPropertiesBelow(name)
		// A name can be both a property and a group, as logging.file is.
		if property, isProperty := metadata.FindProperty(name); isProperty && (key.IsLeaf() || !isGroup) {
			problems = append(problems, checkProperty(key, property)...)
		}
		if isGroup {
			problems = append(problems, c.findUnboundKeys(key)...)
		}
	}
	return problems
}

func checkProperty(key *document.Binding, property spring.Property) []problem {
	hint := "remove the key"
	if property.Replacement != "" {
		hint = "use " + property.Replacement
	}
	if property.IsRemoved {
		removal := newError(CodeSpringRemoved, key, "is no longer bound by Spring", hint)
		removal.subject = subjectName
		return []problem{removal}
	}
	var problems []problem
	if property.IsDeprecated {
		problems = append(problems, newWarning(CodeSpringDeprecated, key, "is deprecated", hint))
	}
	for _, mismatch := range property.Type.ListMismatches(key) {
		predicate := fmt.Sprintf("cannot be converted to %s", mismatch.Type)
		problems = append(problems, newError(CodeSpringType, mismatch.At, predicate, "write it as "+mismatch.Expected))
	}
	return problems
}

func (c *checker) findPlaceholders(value *document.Binding) []problem {
	if c.rules.Metadata == nil {
		return nil
	}
	isUndefined := func(placeholder string) bool {
		return c.rules.Metadata.IsUndefined(placeholder) && value.FindName(document.ParseName(placeholder)) == nil
	}
	var problems []problem
	for leaf := range value.Leaves() {
		if slices.ContainsFunc(spring.ListRequiredPlaceholders(string(leaf.Text().Reveal())), isUndefined) {
			problems = append(problems, newWarning(
				CodePlaceholderUnresolved,
				leaf,
				"has a placeholder that neither the value nor the jar defines",
				"correct its name, or give it a default, unless a variable of the pod defines it",
			))
		}
	}
	return problems
}
