package watch

import (
	"log/slog"
	"strings"
	"sync/atomic"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

// maxLoggedErrors limits the parts of one joined error that are reported. `diff` prints them all.
const maxLoggedErrors = 5

// errorLog logs the changes of one recurring operation's error. The zero value has seen no error.
type errorLog struct{ lastText atomic.Pointer[string] }

// record logs failureMessage if err differs from the previous one, and recoveryMessage if err is the first nil after an
// error.
func (e *errorLog) record(logger *slog.Logger, err error, failureMessage, recoveryMessage string) {
	if err == nil {
		if e.lastText.Swap(nil) != nil {
			logger.Info(recoveryMessage)
		}
		return
	}
	if previous := e.lastText.Swap(new(err.Error())); previous == nil || *previous != err.Error() {
		logger.Error(failureMessage, listErrorAttributes(err)...)
	}
}

func (e *errorLog) isFailing() bool { return e.lastText.Load() != nil }

func listErrorAttributes(err error) []any {
	if hint := usererror.GetHint(err); hint != "" {
		return []any{"error", formatError(err), "hint", hint}
	}
	return []any{"error", formatError(err)}
}

// formatError returns the first parts of a joined error on one line.
func formatError(err error) string {
	var texts []string
	for index, part := range usererror.Split(err) {
		if index == maxLoggedErrors {
			texts = append(texts, "and more")
			break
		}
		texts = append(texts, part.Error())
	}
	return strings.Join(texts, "; ")
}
