package document

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

// Severity determines the effect of a finding on a run.
type Severity string

// An Error aborts the run, a Warning is printed by every command, and a Note only by validate.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Note    Severity = "note"
)

// maxFindingsPerCode bounds the findings of one code, and so the time spent computing their positions.
const maxFindingsPerCode = 100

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
	Message  string   `json:"message"`
	Hint     string   `json:"hint"`
}

func (f Finding) String() string {
	if f.Line == 0 {
		return f.Source + ": " + f.Message
	}
	return fmt.Sprintf("%s: line %d, column %d: %s", f.Source, f.Line, f.Column, f.Message)
}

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
		errs = append(errs, usererror.New("%s", finding).Hint("%s", finding.Hint))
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

func (c *collector) add(severity Severity, code string, target *node, keys path, message, hint string) {
	doc := target.layer.document
	kind := string(severity) + " " + code
	if c.messages == nil {
		c.messages = map[string]map[string]bool{}
	}
	if c.messages[kind] == nil {
		c.messages[kind] = map[string]bool{}
	}
	seen := c.messages[kind]
	identity := fmt.Sprint(doc.source, target.offset, message)
	if seen[identity] || len(seen) == maxFindingsPerCode {
		return
	}
	seen[identity] = true
	finding := Finding{
		Severity: severity,
		Code:     code,
		Source:   doc.source,
		Path:     keys.String(),
		Message:  message,
		Hint:     hint,
	}
	if target.offset != noOffset {
		before := doc.text.Reveal()[:target.offset]
		finding.Line = bytes.Count(before, []byte("\n")) + 1
		finding.Column = utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
	}
	c.list = append(c.list, finding)
	c.ranks = append(c.ranks, target.layer.rank)
}
