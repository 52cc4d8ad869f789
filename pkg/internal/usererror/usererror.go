// Package usererror defines an error type with a lowercase message and an optional remediation hint.
package usererror

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Error is an error with an optional remediation hint.
type Error struct {
	cause error
	hint  string
}

// New formats a message as fmt.Errorf does. No argument may contain a secret value.
func New(format string, args ...any) *Error {
	return &Error{cause: fmt.Errorf(format, args...)}
}

// Hint returns a copy of the error with a remediation hint.
func (e *Error) Hint(format string, args ...any) error {
	return &Error{cause: e.cause, hint: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.cause.Error() }

func (e *Error) Unwrap() error { return e.cause }

// GetHint returns the outermost hint in err's chain, or "".
func GetHint(err error) string {
	for {
		found, ok := errors.AsType[*Error](err)
		if !ok {
			return ""
		}
		if found.hint != "" {
			return found.hint
		}
		err = found.cause
	}
}

// Split returns the errors that errors.Join combined, so that each is printed with its own hint.
func Split(err error) []error {
	if err == nil {
		return nil
	}
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return []error{err}
	}
	var all []error
	for _, part := range joined.Unwrap() {
		all = append(all, Split(part)...)
	}
	// Concurrent tasks with one cause return equal errors.
	return slices.CompactFunc(all, func(a, b error) bool { return a.Error() == b.Error() })
}

// FormatLine returns the first few parts of a joined error on one line, or "" for nil.
func FormatLine(err error) string {
	const maxPartCount = 5
	var texts []string
	for index, part := range Split(err) {
		if index == maxPartCount {
			texts = append(texts, "and more")
			break
		}
		texts = append(texts, part.Error())
	}
	return strings.Join(texts, "; ")
}
