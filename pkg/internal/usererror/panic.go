package usererror

import (
	"fmt"
	"runtime"
	"strings"
)

// Catch runs work and converts a panic into an error that contains only the panic's type and call sites.
// The panic's value and the runtime's stack trace could both contain secret data.
func Catch(work func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = New("internal error (%T) in %s", value, formatCallSites()).
				Hint("this is a bug in tiersecret; please report it with this message")
		}
	}()
	return work()
}

func formatCallSites() string {
	const skipped = 3 // runtime.Callers, callers and the deferred function
	counters := make([]uintptr, 12)
	frames := runtime.CallersFrames(counters[:runtime.Callers(skipped, counters)])
	var callSites []string
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if !strings.HasPrefix(frame.Function, "runtime.") {
			name := frame.Function[strings.LastIndex(frame.Function, "/")+1:]
			callSites = append(callSites, fmt.Sprintf("%s:%d", name, frame.Line))
		}
	}
	return strings.Join(callSites, " < ")
}
