package check

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
)

// findViolations applies the rules that depend on value alone. It also returns the parts whose type the schema states.
func (c *checker) findViolations(value *document.Binding) ([]problem, map[*document.Binding]bool) {
	problems := slices.Concat(c.findMisspelledKeys(value), c.findUnboundKeys(value), c.findPlaceholders(value))
	if c.rules.Schema == nil {
		return problems, nil
	}
	result := c.rules.Schema.Validate(value, c.Matcher)
	for _, violation := range result.Violations {
		p := newError(CodeSchema, violation.At, violation.Problem, "correct the value, or the rule at "+violation.Rule)
		switch {
		case violation.IsMissing:
			p.subject, p.path = subjectMissingKey, violation.Path
			p.message = violation.Path + " " + violation.Problem
			p.hint = "add the key, or correct the rule at " + violation.Rule
		case violation.IsForbidden:
			p.subject = subjectName
			p.hint = "remove the key, or correct the rule at " + violation.Rule
		}
		problems = append(problems, p)
	}
	return problems, result.HasType
}

// violationIdentity is equal for the same violation in two values. It contains a secret value.
type violationIdentity struct{ code, name, hint, content string }

func identifyViolation(p problem) violationIdentity {
	identity := violationIdentity{code: p.code, name: document.ParseName(p.path).Compact(), hint: p.hint}
	if p.subject == subjectContent && p.at.Type() != document.TypeObject {
		identity.content = string(p.at.Text().Reveal())
	}
	return identity
}

// downgradeExisting makes a warning of each error that the delivered value has too, so that a new rule stops nobody.
func (c *checker) downgradeExisting(violations []problem) []problem {
	if len(violations) == 0 || c.baseline == nil {
		return violations
	}
	existing, _ := c.findViolations(c.baseline)
	isExisting := map[violationIdentity]bool{}
	for _, p := range existing {
		// A key that another app lacks is no reason for a new app to lack it.
		isExisting[identifyViolation(p)] = c.current != nil || p.subject != subjectMissingKey
	}
	for index, p := range violations {
		if p.severity == document.Error && isExisting[identifyViolation(p)] {
			violations[index].severity = document.Warning
			violations[index].message += "; the delivered value has the same problem"
		}
	}
	return violations
}
