package loop

import (
	"log/slog"
	"sync/atomic"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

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
		return []any{"error", usererror.FormatLine(err), "hint", hint}
	}
	return []any{"error", usererror.FormatLine(err)}
}
