package suggestion_test

import (
	"errors"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/suggestion"
)

func TestCheckKeepsOnlyAHintThatWorks(t *testing.T) {
	cause := errors.New("ambiguous")
	newError := func(settings suggestion.Settings) error {
		return suggestion.Attach(usererror.New("%w", cause).Hint("config"), settings, "fallback")
	}
	first := newError(suggestion.Settings{Workload: "web"})
	second := newError(suggestion.Settings{Container: "main"})
	const fallback = "fallback; the nearest config was tried, and fails: "
	for name, test := range map[string]struct {
		afterWorkload, afterContainer error
		expected                      string
	}{
		"works":                 {nil, nil, "config"},
		"works with a next one": {second, nil, "config"},
		"fails":                 {errors.New("broken"), nil, fallback + "broken"},
		"repeats itself":        {second, second, fallback + "ambiguous"},
	} {
		err := suggestion.Check(first, func(settings suggestion.Settings) error {
			if settings.Workload != "" {
				return test.afterWorkload
			}
			return test.afterContainer
		})
		if hint := usererror.GetHint(err); hint != test.expected || !errors.Is(err, cause) {
			t.Errorf("%s: got %v with the hint %q, expected %q", name, err, hint, test.expected)
		}
	}
}
