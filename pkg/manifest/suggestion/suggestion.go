// Package suggestion attaches to an error the settings that its hint suggests, so that they can be tried before the
// hint is printed.
package suggestion

import (
	"errors"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// maxSteps is the number of suggestions that can follow each other: a path, a kind, a workload and a container.
const maxSteps = 4

// Settings are the config of one app that a hint gives. An empty field is unchanged.
type Settings struct {
	Workload, Container string
	Kinds               []naming.WorkloadKind
	// Path is a directory.
	Path string
}

type suggestionError struct {
	error

	settings     Settings
	fallbackHint string
}

func (e suggestionError) Unwrap() error { return e.error }

// Attach returns err, whose hint gives settings. fallbackHint replaces that hint if the settings do not work.
func Attach(err error, settings Settings, fallbackHint string) error {
	return suggestionError{err, settings, fallbackHint}
}

// Check returns err, with its fallback hint if its settings do not work. try repeats the failed operation with
// settings, in addition to those of its earlier calls. Settings that lead to another suggestion work if that one does.
func Check(err error, try func(Settings) error) error {
	first, hasSuggestion := errors.AsType[suggestionError](err)
	if !hasSuggestion {
		return err
	}
	trialErr := err
	for range maxSteps {
		next, hasSuggestion := errors.AsType[suggestionError](trialErr)
		if !hasSuggestion {
			break
		}
		trialErr = try(next.settings)
	}
	if trialErr == nil {
		return err
	}
	return usererror.New("%w", err).
		Hint("%s; the nearest config was tried, and fails: %v", first.fallbackHint, trialErr)
}
