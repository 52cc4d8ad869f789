package check

import (
	"cmp"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
)

// problem is a finding about one value, before it is merged with those about the other apps' values.
type problem struct {
	severity document.Severity
	code     string
	// at is the part of the value to point to, and position is where a source sets it.
	at            *document.Binding
	position      document.Position
	path          string
	message, hint string
	subject       subject
}

// subject says what must stay as it is for a violation to count as the same one.
type subject int

const (
	subjectContent subject = iota
	subjectName
	subjectMissingKey
)

// newError returns a problem whose message is the path of at, followed by predicate.
func newError(code string, at *document.Binding, predicate, hint string) problem {
	return problem{
		severity: document.Error,
		code:     code,
		at:       at,
		path:     at.Path(),
		message:  describeKey(at) + " " + predicate,
		hint:     hint,
	}
}

func newWarning(code string, at *document.Binding, predicate, hint string) problem {
	warning := newError(code, at, predicate, hint)
	warning.severity = document.Warning
	return warning
}

func describeKey(at *document.Binding) string {
	if at.IsItem() {
		return "an item of " + at.Path()
	}
	return cmp.Or(at.Path(), "the value")
}

// removeRedundant keeps one problem where two rules describe the same mistake in the same way.
func removeRedundant(problems []problem) []problem {
	type identity struct {
		code string
		at   *document.Binding
	}
	isReported := map[identity]bool{}
	return slices.DeleteFunc(problems, func(p problem) bool {
		key := identity{p.code, p.at}
		if p.code == CodeKeyRenamed {
			key.code = CodeKeyMisspelled
		}
		isRepeated := isReported[key] && p.code != CodeSchema
		isReported[key] = true
		return isRepeated
	})
}

// collector merges the problems that several apps have in common.
type collector struct {
	allowedCodes []string
	findings     document.Findings
	indexes      map[findingIdentity]int
	// counts is keyed by severity and code, so that warnings cannot displace an error.
	counts map[[2]string]int
}

type findingIdentity struct {
	position      document.Position
	code, message string
}

func newCollector(allowedCodes []string) *collector {
	return &collector{allowedCodes: allowedCodes, indexes: map[findingIdentity]int{}, counts: map[[2]string]int{}}
}

func (c *collector) add(problems []problem, apps []string) {
	for _, p := range problems {
		if slices.Contains(c.allowedCodes, p.code) {
			p.severity = document.Warning
		}
		identity, class := findingIdentity{p.position, p.code, p.message}, [2]string{string(p.severity), p.code}
		if index, isSeen := c.indexes[identity]; isSeen {
			c.findings[index].Apps = append(c.findings[index].Apps, apps...)
			continue
		}
		if c.counts[class] == document.MaxFindingsPerCode {
			continue
		}
		c.counts[class]++
		c.indexes[identity] = len(c.findings)
		c.findings = append(c.findings, p.position.Describe(document.Finding{
			Severity: p.severity,
			Code:     p.code,
			Path:     p.path,
			Apps:     slices.Clone(apps),
			Message:  p.message,
			Hint:     p.hint,
		}))
	}
}

// listFindings returns the findings in the order of their positions.
func (c *collector) listFindings() document.Findings {
	for index := range c.findings {
		finding := &c.findings[index]
		slices.Sort(finding.Apps)
		finding.Apps = slices.Compact(finding.Apps)
	}
	slices.SortStableFunc(c.findings, func(a, b document.Finding) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), a.Line-b.Line, a.Column-b.Column)
	})
	return c.findings
}
