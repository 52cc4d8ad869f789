package terminal_test

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/terminal"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

func TestEscape(t *testing.T) {
	for text, expected := range map[string]string{
		`it's "é" \ 設定`:  `it's "é" \ 設定`,
		"\x1b[2J":        `\x1b[2J`,
		"it's\r\n":       `it's\r\n`,
		"a\u202eb\u200b": `a\u202eb\u200b`,
		"\u009b":         `\u009b`,
		"a\x9bb":         "a\ufffdb",
	} {
		if actual := terminal.Escape(text); actual != expected {
			t.Errorf("Escape(%q) = %q, expected %q", text, actual, expected)
		}
	}
}

func TestWriter(t *testing.T) {
	for name, test := range map[string]struct {
		write    func(*terminal.Writer)
		expected string
	}{
		"indents further lines": {
			func(w *terminal.Writer) { w.Printf("app %s", "web\nerror: forged") },
			"app web\n    error: forged\n",
		},
		"expands tabs and escapes controls": {
			func(w *terminal.Writer) { w.Printf("a\tb\r") },
			"a    b\\r\n",
		},
		"erases only a transient line": {
			func(w *terminal.Writer) {
				w.Print("1 of 2", true)
				w.Print("done", false)
				w.Print("next", false)
			},
			"1 of 2\r\x1b[Kdone\nnext\n",
		},
		"prints each joined error with its hint": {
			func(w *terminal.Writer) { w.PrintError(errors.Join(usererror.New("first").Hint("retry"), io.EOF)) },
			"error: first\nhint: retry\nerror: EOF\n",
		},
		"prints nothing for no error": {func(w *terminal.Writer) { w.PrintError(nil) }, ""},
	} {
		var output strings.Builder
		test.write(terminal.NewWriter(&output))
		if actual := output.String(); actual != test.expected {
			t.Errorf("%s: got %q, expected %q", name, actual, test.expected)
		}
	}
}

func TestIsInteractiveIsFalseForRedirectedOutput(t *testing.T) {
	t.Setenv("TERM", "xterm")
	file, err := os.CreateTemp(t.TempDir(), "output")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	for _, output := range []io.Writer{file, new(strings.Builder)} {
		if terminal.IsInteractive(output) {
			t.Errorf("%T is taken for a terminal", output)
		}
	}
}
