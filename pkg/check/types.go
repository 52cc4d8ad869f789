package check

import (
	"regexp"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/spring"
)

var (
	// quantityPattern matches a number with the units of a framework other than Spring, such as 1h30m or 512Mi.
	quantityPattern = regexp.MustCompile(`^[+-]?(\d+(\.\d+)?[a-zA-Zµ%]{1,3})+$`)
	// variableNumberPattern excludes digits that are more likely an identifier or a PIN.
	variableNumberPattern = regexp.MustCompile(`^-?(0|[1-9]\d{0,4})$`)
)

// findTypeChanges compares the members of parent, and all below them, with the current value.
func (c *checker) findTypeChanges(parent *document.Binding, hasSchemaType map[*document.Binding]bool) []problem {
	var problems []problem
	for _, after := range parent.Members() {
		before := c.current.FindCounterpart(after)
		if before == nil {
			continue
		}
		predicate := describeTypeChange(before, after)
		if predicate != "" && !hasSchemaType[after] && !c.rules.Metadata.DescribesType(after.FullName()) {
			const hint = "correct the value; if the new type is intended, pass --allow " + CodeTypeChanged
			problems = append(problems, newError(CodeTypeChanged, after, predicate, hint))
		}
		problems = append(problems, c.findTypeChanges(after, hasSchemaType)...)
	}
	return problems
}

// describeTypeChange returns "" if the app can read after as it read before.
func describeTypeChange(before, after *document.Binding) string {
	oldType, newType := inferType(before), after.Type()
	switch {
	case before.IsJSONObject() && newType.IsScalar() && len(after.Members()) == 0:
		return "was an object, and is now a " + string(newType)
	case oldType.IsScalar() && after.IsJSONObject() && len(before.Members()) == 0:
		return "was a " + string(oldType) + ", and is now an object"
	case newType != document.TypeString || oldType != document.TypeNumber && oldType != document.TypeBoolean:
		return ""
	case canConvert(before, after):
		return ""
	default:
		return "was a " + string(oldType) + ", and is now text that cannot be one"
	}
}

// inferType guesses the type of a variable, because its Secret has only its text.
func inferType(key *document.Binding) document.Type {
	if key.AppFormat() != naming.FormatEnv || key.Type() != document.TypeString {
		return key.Type()
	}
	switch text := string(key.Text().Reveal()); {
	case text == "true" || text == "false":
		return document.TypeBoolean
	case variableNumberPattern.MatchString(text):
		return document.TypeNumber
	default:
		return document.TypeString
	}
}

// canConvert reports whether the string after can stand for the number or the boolean before.
func canConvert(before, after *document.Binding) bool {
	text := string(after.Text().Reveal())
	_, wasBoolean := spring.ParseBoolean(string(before.Text().Reveal())) // so are 0 and 1
	_, isBoolean := spring.ParseBoolean(text)
	switch {
	case spring.IsResolvedAtStartup(text), wasBoolean && isBoolean:
		return true
	case inferType(before) == document.TypeBoolean:
		return false
	case after.AppFormat() != naming.FormatSpringJSON && quantityPattern.MatchString(text):
		return true
	default:
		return spring.ParseNumber(text) != nil || spring.IsDuration(text) || spring.IsPeriod(text) ||
			spring.IsDataSize(text)
	}
}

func (c *checker) findEmptiedValues() []problem {
	var problems []problem
	for _, e := range c.edits {
		if before := c.current.FindCounterpart(e.leaf); before != nil && e.leaf.IsEmpty() && !before.IsEmpty() {
			const hint = "restore its value, or remove the key if the app no longer needs it"
			problems = append(problems, newWarning(CodeValueEmptied, e.leaf, "had a value, and is now empty", hint))
		}
	}
	return problems
}
