package document

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/wording"
)

// Severity determines the effect of a finding on a run.
type Severity string

// An Error aborts the run, a Warning is printed by every command, and a Note only by validate.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Note    Severity = "note"
)

// MaxFindingsPerCode bounds the findings of one code, and so the time spent computing their positions.
const MaxFindingsPerCode = 100

// noOffset is the offset of a finding about a whole document.
const noOffset = -1

// Finding is an error or a likely mistake in a document. Its Code is stable.
type Finding struct {
	Severity Severity `json:"severity"`
	Code     string   `json:"code"`
	Source   string   `json:"source"`
	Line     int      `json:"line,omitempty"`
	Column   int      `json:"column,omitempty"`
	Path     string   `json:"path,omitempty"`
	// Apps is empty for a finding about a document, which does not depend on an app's value.
	Apps    []string `json:"apps,omitempty"`
	Message string   `json:"message"`
	Hint    string   `json:"hint"`
}

func (f Finding) String() string {
	message := f.Message
	if len(f.Apps) > 0 {
		message += " (in " + wording.FormatList(f.Apps) + ")"
	}
	if f.Line == 0 {
		return f.Source + ": " + message
	}
	return fmt.Sprintf("%s: line %d, column %d: %s", f.Source, f.Line, f.Column, message)
}

// FormatWithCode is String for output that has no other field for the code. Only a finding about apps shows it, because
// only those codes are arguments of --allow.
func (f Finding) FormatWithCode() string {
	if len(f.Apps) == 0 {
		return f.String()
	}
	return f.String() + " [" + f.Code + "]"
}

// FindingError is a Finding in an error's chain.
type FindingError struct{ Finding Finding }

func (e FindingError) Error() string { return e.Finding.FormatWithCode() }

// Findings is the findings of a tenant's documents.
type Findings []Finding

// FilterBySeverity returns the findings of one severity.
func (f Findings) FilterBySeverity(severity Severity) Findings {
	return slices.DeleteFunc(slices.Clone(f), func(finding Finding) bool { return finding.Severity != severity })
}

// Err joins the errors among the findings, or is nil.
func (f Findings) Err() error {
	var errs []error
	for _, finding := range f.FilterBySeverity(Error) {
		errs = append(errs, usererror.New("%w", FindingError{finding}).Hint("%s", finding.Hint))
	}
	return errors.Join(errs...)
}

// collector deduplicates findings, which several apps' values can share.
type collector struct {
	list Findings
	// ranks has the rank of the layer of each finding that add has appended to list.
	ranks    []int
	messages map[string]map[string]bool // by severity and code
}

func (c *collector) add(severity Severity, code string, subject *node, keys path, message, hint string) {
	doc := subject.layer.document
	kind := string(severity) + " " + code
	if c.messages == nil {
		c.messages = map[string]map[string]bool{}
	}
	if c.messages[kind] == nil {
		c.messages[kind] = map[string]bool{}
	}
	seen := c.messages[kind]
	identity := fmt.Sprint(doc.source, subject.offset, message)
	if seen[identity] || len(seen) == MaxFindingsPerCode {
		return
	}
	seen[identity] = true
	finding := Finding{Severity: severity, Code: code, Path: keys.String(), Message: message, Hint: hint}
	c.list = append(c.list, Position{doc, subject.offset}.Describe(finding))
	c.ranks = append(c.ranks, subject.layer.rank)
}
