package report

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"unicode/utf8"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/orchestrate"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/summary"
)

func TestReportEscapesControlCharacters(t *testing.T) {
	for useColor, expected := range map[bool]string{
		false: `+ 서 a\x1b[2J\nb\u202e` + "\n",
		true:  "\x1b[32m" + `+ 서 a\x1b[2J\nb\u202e` + "\x1b[0m\n",
	} {
		w := &textWriter{useColor: useColor}
		if w.writeLine("+ 서 %s", "a\x1b[2J\nb\u202e"); w.text.String() != expected {
			t.Errorf("got %q, expected %q", w.text.String(), expected)
		}
	}
	var out strings.Builder
	NewConsole(&out).PrintProblems(Report{Err: errors.New("a\r\nhint: forged")})
	if expected := "error: a\\r\n    hint: forged\n"; out.String() != expected {
		t.Errorf("got %q, expected %q", out.String(), expected)
	}
}

func TestProgressIsRedrawnOnlyOnATerminal(t *testing.T) {
	for isInteractive, expected := range map[bool]string{
		false: "planned 2 of 2 tenants\n",
		true:  "planned 1 of 2 tenants\r\x1b[Kplanned 2 of 2 tenants\n",
	} {
		var out strings.Builder
		console := NewConsole(&out)
		console.isInteractive, console.lastProgress = isInteractive, console.lastProgress.AddDate(1, 0, 0)
		console.PrintProgress("planned", 1, 2)
		if console.PrintProgress("planned", 2, 2); out.String() != expected {
			t.Errorf("got %q, expected %q", out.String(), expected)
		}
	}
}

func TestManyErrorsShareOneHint(t *testing.T) {
	var errs []error
	for index := range maxErrorsPerHint + 3 {
		errs = append(errs, usererror.New("Secret %d", index).Hint("the fix"))
	}
	var out strings.Builder
	NewConsole(&out).PrintProblems(Report{Tenants: []TenantReport{{Err: errors.Join(errs...)}}})
	expected := fmt.Sprintf("error: Secret %d\nerror: and 3 more like these\nhint: the fix\n", maxErrorsPerHint-1)
	if !strings.HasSuffix(out.String(), expected) {
		t.Errorf("got %q", out.String())
	}
}

func newChangedTenant(name string, appCount, keyCount int, formatKey func(index int) string) TenantReport {
	tenant := TenantReport{Tenant: name, AppCount: appCount}
	var difference document.Difference
	for index := range keyCount {
		difference.Changes = append(difference.Changes, document.Change{Op: document.Changed, Path: formatKey(index)})
	}
	difference.Changes = append(difference.Changes, document.Change{Op: document.Removed, Path: "last"})
	for index := range appCount {
		tenant.Apps = append(tenant.Apps, summary.SecretRow{
			App: fmt.Sprint(
				"app",
				index,
			),
			Secret:          "name",
			Action:          plan.ActionUpdate,
			Outcome:         plan.OutcomePlanned,
			TriggersRollout: true,
			Difference:      difference,
		})
	}
	return tenant
}

func TestWriteTextCollapsesEqualChanges(t *testing.T) {
	r := Report{
		Command:   Diff,
		Operation: operation.Operation{Mode: operation.ModePreview},
		Tenants: []TenantReport{
			newChangedTenant("a", 9, 20, func(index int) string { return fmt.Sprint("k", index) }),
		},
	}
	var collapsed, complete strings.Builder
	err := errors.Join(
		r.WriteText(&collapsed, TextOptions{}),
		r.WriteText(&complete, TextOptions{ShowAll: true}),
	)
	if err != nil {
		t.Fatal(err)
	}
	const expected = `a

~ 9 apps will roll out: app0, app1, app2, app3, app4, app5, app6, app7, app8

in all 9:
    ~ k0
    ~ k1
    ~ k2
    ~ k3
    ~ k4
    ~ and 15 more keys; --show-all lists them
    - last

9 to update; 9 of 9 apps will roll out
`
	if collapsed.String() != expected {
		t.Errorf("got\n%s\nexpected\n%s", collapsed.String(), expected)
	}
	if !strings.Contains(complete.String(), "~ app8  name  will roll out\n") ||
		!strings.Contains(complete.String(), "~ k19\n") {
		t.Errorf("ShowAll omitted a line:\n%s", complete.String())
	}
}

func TestWriteMarkdownFitsInAComment(t *testing.T) {
	for name, test := range map[string]struct {
		tenantCount, keyCount int
		key, expected         string
	}{
		"complete":            {2, 100, "key", "~ key-1-99\n"},
		"many keys":           {1, 20_000, "key", "and 19995 more keys"},
		"many tenants":        {2000, 5, "key", "did not fit"},
		"long multibyte keys": {1, 8, strings.Repeat("서", 5000), "did not fit"},
		"long backtick runs":  {3, 8, strings.Repeat("`", 30_000), "did not fit"},
	} {
		r := Report{Command: Diff, Operation: operation.Operation{Mode: operation.ModePreview}}
		for tenantIndex := range test.tenantCount {
			r.Tenants = append(
				r.Tenants,
				newChangedTenant(fmt.Sprint("t", tenantIndex), 1, test.keyCount, func(index int) string {
					return fmt.Sprintf("%s-%d-%d", test.key, tenantIndex, index)
				}),
			)
		}
		r.Tenants[len(r.Tenants)-1].Warnings = []string{"the last warning"}
		var out strings.Builder
		if err := r.WriteMarkdown(&out); err != nil {
			t.Fatal(err)
		}
		text := out.String()
		if len(text) > maxMarkdownBytes || !utf8.ValidString(text) ||
			strings.Count(text, "<details") != strings.Count(text, "</details>") {
			t.Errorf("%s: got %d bytes, or incomplete markup", name, len(text))
		}
		if !strings.Contains(text, test.expected) || !strings.Contains(text, "the last warning") {
			t.Errorf("%s: %q or the warning is missing", name, test.expected)
		}
	}
}

func TestWaveProgressIsRedrawnOnlyOnATerminal(t *testing.T) {
	for isInteractive, expected := range map[bool]string{
		false: "wave 1 of 2: rolling out, 0 of 2 tenants done\nwave 1 of 2: 2 of 2 tenants passed\n",
		true:  "wave 1 of 2: rolling out, 0 of 2 tenants done\r\x1b[Kwave 1 of 2: rolling out, 1 of 2 tenants done\r\x1b[Kwave 1 of 2: 2 of 2 tenants passed\n",
	} {
		synctest.Test(t, func(t *testing.T) {
			var out strings.Builder
			console := NewConsole(&out)
			console.isInteractive = isInteractive
			for doneCount, stage := range []orchestrate.Stage{orchestrate.StageRollingOut, orchestrate.StageRollingOut, orchestrate.StagePassed} {
				console.PrintWave(
					orchestrate.Progress{Wave: 1, WaveCount: 2, Stage: stage, DoneCount: doneCount, TotalCount: 2},
				)
			}
			if out.String() != expected {
				t.Errorf("got %q, expected %q", out.String(), expected)
			}
		})
	}
}
