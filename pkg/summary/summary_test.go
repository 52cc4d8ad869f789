package summary_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/reconcile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/summary"
)

func newEvent(kind plan.Kind, name string, outcome plan.Outcome) plan.Event {
	return plan.Event{Change: plan.ChangeID{Kind: kind, Name: name}, Outcome: outcome}
}

func newAttempt(p plan.Plan, events ...plan.Event) reconcile.Attempt {
	return reconcile.Attempt{Plan: p, Events: events}
}

// newSecretPlan returns a plan for the Secret "s" of the app web.
func newSecretPlan(action plan.Action) plan.Plan {
	change := plan.SecretChange{App: "web", Injection: naming.Injection{Secret: "s"}, Action: action}
	if action != plan.ActionUnchanged {
		change.Write, change.TriggersRollout = &secret.Write{}, true
	}
	return plan.Plan{Secrets: []plan.SecretChange{change}}
}

func newEntryPlan(action string) plan.Plan {
	change := plan.DeliveryChange{ID: plan.ChangeID{Kind: plan.KindEntry, Name: "web"}, Action: action}
	return plan.Plan{Deliveries: []plan.Delivery{{Changes: []plan.DeliveryChange{change}}}}
}

func summarizeAttempts(attempts ...reconcile.Attempt) summary.Summary {
	return summary.Summarize(reconcile.Result{Attempts: attempts}, operation.Operation{Kind: operation.Sync})
}

func TestSummarizeMergesTheWritesOfAllAttempts(t *testing.T) {
	newWrite := func(outcome plan.Outcome) reconcile.Attempt {
		return newAttempt(newSecretPlan(plan.ActionCreate), newEvent(plan.KindSecret, "s", outcome))
	}
	done, failed, unknown := newWrite(plan.OutcomeDone), newWrite(plan.OutcomeFailed), newWrite(plan.OutcomeUnknown)
	unchanged, planned := newAttempt(newSecretPlan(plan.ActionUnchanged)), newAttempt(newSecretPlan(plan.ActionCreate))
	type attempts = []reconcile.Attempt
	type result struct {
		Rows                    []string
		HasActed, HasDifference bool
		RolloutCount            int
	}
	for name, testCase := range map[string]struct {
		attempts attempts
		expected result
	}{
		"unchanged":              {attempts{unchanged}, result{[]string{"unchanged "}, false, false, 0}},
		"not attempted":          {attempts{planned}, result{[]string{"create planned"}, false, true, 0}},
		"done":                   {attempts{done}, result{[]string{"create done"}, true, false, 1}},
		"failed":                 {attempts{failed}, result{[]string{"create failed"}, false, false, 0}},
		"done, then unchanged":   {attempts{done, unchanged, unchanged}, result{[]string{"create done"}, true, false, 1}},
		"failed, then unchanged": {attempts{failed, unchanged}, result{[]string{"unchanged "}, false, false, 0}},
		"unknown, then done":     {attempts{unknown, done}, result{[]string{"create done"}, true, false, 1}},
		"done, then no plan":     {attempts{done, {}}, result{[]string{"create done"}, true, false, 1}},
		"done, then failed":      {attempts{done, failed}, result{[]string{"create failed", "create done"}, true, false, 1}},
	} {
		s := summarizeAttempts(testCase.attempts...)
		actual := result{HasActed: s.HasActed(), HasDifference: s.HasDifference(), RolloutCount: s.CountRollouts(false)}
		for _, row := range s.Apps {
			actual.Rows = append(actual.Rows, string(row.Action)+" "+string(row.Outcome))
		}
		if diff := cmp.Diff(testCase.expected, actual); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestSummarizeOmitsWarningAboutCompletedRefresh(t *testing.T) {
	warning, refresh := plan.ChangeID{Kind: plan.KindWarning}, plan.ChangeID{Kind: plan.KindRefresh, Name: "web"}
	actual := summarizeAttempts(newAttempt(
		plan.Plan{},
		plan.Event{Change: warning, Detail: "api is deferred", Applications: []string{"api"}},
		plan.Event{Change: warning, Detail: "web is deferred", Applications: []string{"web"}},
		plan.Event{Change: refresh, Outcome: plan.OutcomeDone, Applications: []string{"web"}},
	))
	if diff := cmp.Diff([]string{"api is deferred"}, actual.Warnings); diff != "" {
		t.Error(diff)
	}
}

func TestSummarizeKeepsEveryCommitAndOnlyTheLastError(t *testing.T) {
	errInvalid := errors.New("invalid")
	first := newAttempt(
		plan.Plan{Warnings: []string{"outdated"}},
		newEvent(plan.KindNamespace, "", plan.OutcomeDone),
		plan.Event{Change: plan.ChangeID{Kind: plan.KindCommit, Name: "c1"}, Pushed: true, Detail: "review"},
	)
	last := newAttempt(
		plan.Plan{Warnings: []string{"planned"}},
		newEvent(plan.KindCommit, "c2", plan.OutcomeDone),
		plan.Event{Change: plan.ChangeID{Kind: plan.KindWarning}, Detail: "logged"},
	)
	first.Err, last.Err, last.IsRejected = errors.New("conflict"), errInvalid, true
	expected := summary.Summary{
		CreateNamespace: plan.OutcomeDone,
		Commits:         []summary.Commit{{ID: "c1", Pushed: true, Branch: "review"}, {ID: "c2"}},
		Warnings:        []string{"planned", "logged"},
		Err:             errInvalid,
		IsRejected:      true,
	}
	actual := summarizeAttempts(first, last)
	if diff := cmp.Diff(expected, actual, cmpopts.EquateEmpty(), cmpopts.EquateErrors()); diff != "" {
		t.Error(diff)
	}
}

func TestRefreshCompletesAnEarlierPublication(t *testing.T) {
	deferred := newAttempt(
		newEntryPlan(plan.EntryPublish),
		newEvent(plan.KindEntry, "web", plan.OutcomeDone),
		newEvent(plan.KindRefresh, "web", plan.OutcomeUnknown),
	)
	if s := summarizeAttempts(deferred); !s.IsDeferred() {
		t.Errorf("IsDeferred returned false for %+v", s.Entries)
	}
	s := summarizeAttempts(
		deferred,
		newAttempt(newEntryPlan(plan.EntryRefresh), newEvent(plan.KindRefresh, "web", plan.OutcomeDone)),
	)
	expected := []summary.EntryRow{
		{App: "web", Action: plan.EntryPublish, Outcome: plan.OutcomeDone, Refreshed: plan.OutcomeDone},
	}
	if diff := cmp.Diff(expected, s.Entries); diff != "" || s.IsDeferred() {
		t.Errorf("IsDeferred returned %t\n%s", s.IsDeferred(), diff)
	}
}

func TestOrphanIsPlannedWithoutAnEventOnlyInAPreview(t *testing.T) {
	p := plan.Plan{Orphans: []plan.Orphan{
		{Secret: "deletable", Delete: true}, {Secret: "used", KeepReason: "used by pod/p"}, {Secret: "listed"},
	}}
	for mode, plannedCount := range map[operation.Mode]int{operation.ModePreview: 1, operation.ModeApply: 0} {
		result := reconcile.Result{Attempts: []reconcile.Attempt{{Plan: p}}}
		s := summary.Summarize(result, operation.Operation{Kind: operation.Prune, Mode: mode})
		if s.CountOrphans(plan.OutcomePlanned) != plannedCount || s.CountOrphans(plan.OutcomeKept) != 1 {
			t.Errorf("mode %d: got %+v", mode, s.Orphans)
		}
	}
}

func TestStateRow(t *testing.T) {
	update := state.Revision{Number: 5, Cause: state.CauseUpdate}
	rollback := state.Revision{Number: 5, Cause: state.CauseRollback, Reverts: []int{4}}
	newPlan := func(revisions ...state.Revision) plan.Plan {
		change := &plan.StateChange{Next: state.State{Revisions: revisions}, AddsRevision: len(revisions) > 0}
		change.ChangesHolds = len(revisions) == 0
		return plan.Plan{Subject: plan.Subject{Revision: 4}, State: change}
	}
	done, failed := newEvent(plan.KindState, "", plan.OutcomeDone), newEvent(plan.KindState, "", plan.OutcomeFailed)
	newRow := func(outcome plan.Outcome) *summary.StateRow {
		return &summary.StateRow{Revision: 5, Cause: state.CauseUpdate, Outcome: outcome}
	}
	for name, testCase := range map[string]struct {
		summary           summary.Summary
		expected          *summary.StateRow
		resultingRevision int
	}{
		"no change":            {summarizeAttempts(newAttempt(plan.Plan{Subject: plan.Subject{Revision: 4}})), nil, 4},
		"not attempted":        {summarizeAttempts(newAttempt(newPlan(update))), newRow(plan.OutcomePlanned), 4},
		"a failed write":       {summarizeAttempts(newAttempt(newPlan(update), failed)), newRow(plan.OutcomeFailed), 4},
		"a failed final write": {summarizeAttempts(newAttempt(newPlan(update), done, failed)), newRow(plan.OutcomeDone), 5},
		"an earlier attempt":   {summarizeAttempts(newAttempt(newPlan(update), done), newAttempt(plan.Plan{})), newRow(plan.OutcomeDone), 5},
		"an earlier rollback": {
			summarizeAttempts(newAttempt(newPlan(state.Revision{Number: 4, Reverts: []int{3}}, update), done)),
			newRow(plan.OutcomeDone), 5,
		},
		"a rollback": {
			summarizeAttempts(newAttempt(newPlan(rollback), done)),
			&summary.StateRow{Revision: 5, Cause: state.CauseRollback, Outcome: plan.OutcomeDone, IsRollback: true}, 5,
		},
		"a resume": {
			summarizeAttempts(newAttempt(newPlan(), done)), &summary.StateRow{ClearsHolds: true, Outcome: plan.OutcomeDone}, 4,
		},
		"a deletion": {
			summarizeAttempts(newAttempt(plan.Plan{}, done)), &summary.StateRow{Deletes: true, Outcome: plan.OutcomeDone}, 0,
		},
	} {
		revision := testCase.summary.GetResultingRevision()
		diff := cmp.Diff(testCase.expected, testCase.summary.State)
		if diff != "" || revision != testCase.resultingRevision {
			t.Errorf("%s: the resulting revision is %d\n%s", name, revision, diff)
		}
	}
}

func TestAppRollsOutOnlyIfItsEditIsDone(t *testing.T) {
	files := []plan.FileEdit{{Path: "deployment.yaml"}}
	s := summary.Summary{
		Apps: []summary.SecretRow{
			{App: "api", TriggersRollout: true, Outcome: plan.OutcomeDone},
			{App: "db", TriggersRollout: true, Outcome: plan.OutcomeFailed},
			{App: "docs"},
		},
		Edits: []summary.EditRow{
			{App: "api", Files: files, Outcome: plan.OutcomeFailed},
			{App: "docs", Note: "no workload"},
			{App: "web", Files: files, Outcome: plan.OutcomeDone},
		},
	}
	if actual := [2]int{s.CountRollouts(false), s.CountRollouts(true)}; actual != [2]int{1, 3} {
		t.Errorf("got %v rollouts done and planned, expected [1 3]", actual)
	}
	if actual := s.ListChangedApps(); !slices.Equal(actual, []string{"api", "web"}) {
		t.Errorf("ListChangedApps returned %q", actual)
	}
}
