package rollout

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestCollectVerdicts(t *testing.T) {
	// An event is the verdict of one of two tenants at a second of the run. The bake takes 60 seconds.
	type event struct {
		second, index int
		outcome       Outcome
	}
	const passed, failed, waiting = OutcomePassed, OutcomeFailed, OutcomeWaiting
	for name, test := range map[string]struct {
		events         []event
		expected       []Outcome
		expectedSecond int
	}{
		"the bake starts when the last has an outcome": {[]event{{1, 0, passed}, {5, 1, passed}}, []Outcome{passed, passed}, 65},
		"a failure ends the wave at once":              {[]event{{1, 0, failed}}, []Outcome{failed, waiting}, 1},
		"a failure during the bake":                    {[]event{{1, 0, passed}, {1, 1, passed}, {30, 1, failed}}, []Outcome{waiting, failed}, 30},
		"unready at the end of the bake":               {[]event{{1, 0, passed}, {1, 1, passed}, {30, 1, ""}, {90, 1, failed}}, []Outcome{waiting, failed}, 90},
		"nothing to bake":                              {[]event{{1, 0, waiting}, {2, 1, waiting}}, []Outcome{waiting, waiting}, 2},
		"never both ready at the same time": {
			[]event{{1, 0, passed}, {2, 0, ""}, {3, 1, passed}, {70, 1, ""}, {71, 0, passed}}, []Outcome{passed, passed}, 71,
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			start, updates := time.Now(), make(chan update)
			go func() {
				for _, e := range test.events {
					time.Sleep(time.Until(start.Add(time.Duration(e.second) * time.Second)))
					next := update{e.index, verdict{outcome: e.outcome}}
					if e.outcome == failed {
						next.verdict.err = errors.New("crash loop")
					}
					updates <- next
				}
			}()
			var actual []Outcome
			for _, v := range (&run{Runner: &Runner{}}).collectVerdicts(t.Context(), wave{number: 1, bakeTime: time.Minute}, 2, updates) {
				actual = append(actual, v.outcome)
			}
			second := int(time.Since(start).Seconds())
			if !slices.Equal(actual, test.expected) || second != test.expectedSecond {
				t.Errorf(
					"%s: got %v at second %d, expected %v at %d",
					name,
					actual,
					second,
					test.expected,
					test.expectedSecond,
				)
			}
		})
	}
}
