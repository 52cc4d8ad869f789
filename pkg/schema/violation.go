package schema

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/spring"
)

// Violation is one keyword that a value fails. It has no part of the value, and no constant or limit of the schema,
// which would reveal something about it.
type Violation struct {
	// At is the part that fails or, if a key is missing, the object that lacks it.
	At *document.Binding
	// Path is that of At, or of the missing key.
	Path string
	// IsMissing reports that a key must exist, and IsForbidden that it must not. Neither depends on a key's content.
	IsMissing, IsForbidden bool
	// Problem is a predicate, such as "is missing".
	Problem string
	// Rule is the keyword's location in the schema.
	Rule string
}

func compareViolations(a, b Violation) int {
	return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Problem, b.Problem), cmp.Compare(a.Rule, b.Rule))
}

type errorTranslator struct {
	root  *instance
	files *loader
}

func (t errorTranslator) translate(err error) []Violation {
	failure, isFailure := errors.AsType[*jsonschema.ValidationError](err)
	if !isFailure {
		return nil
	}
	switch failure.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		var violations []Violation
		for _, cause := range failure.Causes {
			violations = append(violations, t.translate(cause)...)
		}
		return violations
	case *kind.AnyOf, *kind.OneOf:
		mayPass := func(branch *jsonschema.ValidationError) bool { return len(t.translate(branch)) == 0 }
		if slices.ContainsFunc(failure.Causes, mayPass) {
			return nil
		}
	}
	return t.translateKeyword(failure)
}

func (t errorTranslator) translateKeyword(failure *jsonschema.ValidationError) []Violation {
	at := t.root.find(failure.InstanceLocation)
	rule := t.files.shortenURLs(strings.Join(append([]string{failure.SchemaURL}, listKeywordPath(failure)...), "/"))
	var missingNames []string
	var violations []Violation
	forbid := func(part *instance) {
		violation := part.newViolation("is not allowed by the schema", rule)
		violation.IsForbidden = true
		violations = append(violations, violation)
	}
	switch keyword := failure.ErrorKind.(type) {
	case *kind.Required:
		missingNames = keyword.Missing
	case *kind.DependentRequired:
		missingNames = keyword.Missing
	case *kind.Dependency:
		missingNames = keyword.Missing
	case *kind.AdditionalProperties:
		for _, name := range keyword.Properties {
			forbid(at.find([]string{name}))
		}
	case *kind.FalseSchema:
		forbid(at)
	case *kind.PropertyNames:
		// The library reuses this error's location for later keys, so only its length is reliable.
		part := t.root.findMemberAtDepth(len(failure.InstanceLocation), keyword.Property)
		forbid(cmp.Or(part, at))
	default:
		if !at.isUnknownUntilStartup(keyword) {
			violations = append(violations, at.newViolation(describeProblem(failure), rule))
		}
	}
	for _, name := range missingNames {
		violations = append(violations, Violation{
			At:        at.binding,
			Path:      at.binding.FormatMemberPath(name),
			IsMissing: true,
			Problem:   "is missing, and the schema requires it",
			Rule:      rule,
		})
	}
	return violations
}

func (i *instance) newViolation(problem, rule string) Violation {
	return Violation{At: i.binding, Path: i.binding.Path(), Problem: problem, Rule: rule}
}

func listKeywordPath(failure *jsonschema.ValidationError) []string {
	switch failure.ErrorKind.(type) {
	case *kind.Not:
		return []string{"not"}
	case *kind.PropertyNames:
		return nil
	default:
		return failure.ErrorKind.KeywordPath()
	}
}

func describeProblem(failure *jsonschema.ValidationError) string {
	switch keyword := failure.ErrorKind.(type) {
	case *kind.Type:
		return "must have the type " + strings.Join(keyword.Want, " or ")
	case *kind.Format:
		return "must have the format " + keyword.Want
	case *kind.Pattern:
		if keyword.Want == TenantVariable {
			return "must name its tenant"
		}
	}
	if keywords := listKeywordPath(failure); len(keywords) > 0 {
		return "violates the schema's " + keywords[0]
	}
	return "violates the schema"
}

// isUnknownUntilStartup reports whether the keyword failed for text that Spring replaces.
// A pattern still applies to the text around a placeholder.
func (i *instance) isUnknownUntilStartup(keyword jsonschema.ErrorKind) bool {
	if i.binding.AppFormat() != naming.FormatSpringJSON || i.binding.Type() != document.TypeString {
		return false
	}
	text := string(i.binding.Text().Reveal())
	if _, isPattern := keyword.(*kind.Pattern); isPattern {
		return spring.IsOnlyPlaceholder(text)
	}
	return spring.IsResolvedAtStartup(text)
}

// find returns the part at location or, for an item of a comma-separated string, that string.
func (i *instance) find(location []string) *instance {
	if len(location) == 0 || i.children[location[0]] == nil {
		return i
	}
	return i.children[location[0]].find(location[1:])
}

// findMemberAtDepth returns the first member with the name among the objects at depth, or nil.
func (i *instance) findMemberAtDepth(depth int, name string) *instance {
	if depth == 0 {
		return i.children[name]
	}
	for _, key := range slices.Sorted(maps.Keys(i.children)) {
		if found := i.children[key].findMemberAtDepth(depth-1, name); found != nil {
			return found
		}
	}
	return nil
}
