// Package terminal writes text that may come from users, so that it cannot control the terminal or forge a message.
package terminal

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/term"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

// Escape replaces each character that a terminal would interpret or hide with its Go escape sequence.
func Escape(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }) {
		return text
	}
	var escaped strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			escaped.WriteRune(r)
		} else {
			escaped.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return escaped.String()
}

// IsInteractive reports whether out is a terminal that supports escape sequences.
func IsInteractive(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// Writer prints messages. It is safe for concurrent use.
type Writer struct {
	out   io.Writer
	mutex sync.Mutex
	// hasTransientLine reports that the cursor is at the end of a line that the next message replaces.
	hasTransientLine bool
}

// NewWriter returns a Writer that prints to out.
func NewWriter(out io.Writer) *Writer { return &Writer{out: out} }

// Printf prints one message.
func (w *Writer) Printf(format string, args ...any) { w.Print(fmt.Sprintf(format, args...), false) }

// Print prints one message, and indents its further lines so that none can pass for a message of its own.
// A transient message is replaced by the next one.
func (w *Writer) Print(text string, isTransient bool) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	lines := strings.Split(text, "\n")
	for index, line := range lines {
		lines[index] = Escape(strings.ReplaceAll(line, "\t", "    "))
	}
	text = strings.Join(lines, "\n    ")
	if !isTransient {
		text += "\n"
	}
	if w.hasTransientLine {
		text = "\r\x1b[K" + text
	}
	w.hasTransientLine = isTransient
	_, _ = io.WriteString(w.out, text) // there is no other stream on which to report this failure
}

// PrintError prints each of the errors that err joins, with its hint.
func (w *Writer) PrintError(err error) {
	for _, part := range usererror.Split(err) {
		w.Printf("error: %v", part)
		if usererror.GetHint(part) != "" {
			w.Printf("hint: %s", usererror.GetHint(part))
		}
	}
}
