package faults

import (
	"encoding/json"
	"maps"
	"slices"
)

// report is the output of -o json. It is declared independently of the product's types, as in a user's script.
type report struct {
	Tenants []tenantReport
	Errors  []reportedError
}

type tenantReport struct {
	Tenant                        string
	Apps, Orphans, Entries, Edits []reportRow
	Commits                       []struct {
		ID     string
		Pushed bool
	}
	Errors []reportedError
}

type reportedError struct{ Message, Hint string }

type reportRow struct {
	injection

	App, Action        string
	Outcome, Refreshed reportedOutcome
}

// reportedOutcome is the outcome of a change according to a report.
type reportedOutcome string

const (
	outcomeDone    reportedOutcome = "done"
	outcomeUnknown reportedOutcome = "unknown"
)

// isConsistentWith reports whether the outcome agrees with whether the change occurred.
func (c reportedOutcome) isConsistentWith(occurred bool) bool {
	return c == outcomeUnknown || (c == outcomeDone) == occurred
}

// assertReportMatchesState checks that the exit code and the report describe exactly the transition from before to
// after.
func (fx *tenantFixture) assertReportMatchesState(o runResult, before, after state) {
	fx.t.Helper()
	var all report
	if err := json.Unmarshal([]byte(fx.stripTenantPrefix(o.stdout)), &all); err != nil {
		fx.t.Fatalf("the report is not JSON: %v", err)
	}
	var tenantResult tenantReport
	errs := all.Errors
	for _, tenant := range all.Tenants {
		if errs = append(errs, tenant.Errors...); tenant.Tenant == fx.tenant {
			tenantResult = tenant
		}
	}
	if o.exitCode != exitOK && o.exitCode != exitError || (o.exitCode == exitOK) != (len(errs) == 0) {
		fx.t.Errorf("the exit code is %d, and the report has %d errors", o.exitCode, len(errs))
	}
	for _, err := range errs {
		if err.Hint == "" {
			fx.t.Errorf("the error %q has no hint", err.Message)
		}
	}
	fx.assertSecretRows(tenantResult, before, after, slices.Contains(o.command, "--reconfigure"))
	switch {
	case fx.delivery == deliveryPlugin:
		fx.assertEntryRows(tenantResult, before, after)
	case slices.Contains(o.command, "stamp"):
		fx.assertEditRows(tenantResult, before.LocalFiles, after.LocalFiles)
	case fx.delivery == deliveryGit:
		fx.assertEditRows(tenantResult, before.RemoteFiles, after.RemoteFiles)
		fx.assertCommits(tenantResult, before, after)
	}
}

func (fx *tenantFixture) assertSecretRows(r tenantReport, before, after state, reconfigures bool) {
	fx.t.Helper()
	for _, name := range unionKeys(before.Secrets, after.Secrets) {
		outcomes := selectOutcomes(
			slices.Concat(r.Apps, r.Orphans),
			func(c reportRow) (reportedOutcome, bool) { return c.Outcome, c.Secret == name },
		)
		occurred := before.SecretVersions[name] != after.SecretVersions[name]
		if reconfigures && slices.ContainsFunc(r.Orphans, func(c reportRow) bool { return c.Secret == name }) {
			// An orphan's outcome is that of its deletion, though --reconfigure also updates its record.
			occurred = before.Secrets[name] != after.Secrets[name]
		}
		fx.assertOutcomes("the change of Secret "+name, outcomes, occurred)
	}
	for _, c := range r.Apps {
		if c.Outcome == outcomeDone && after.Secrets[c.Secret] != c.Hash {
			fx.t.Errorf("Secret %s does not hold the reported hash", c.Secret)
		}
	}
	for _, c := range r.Orphans {
		if _, exists := after.Secrets[c.Secret]; c.Outcome == outcomeDone && exists {
			fx.t.Errorf("Secret %s is reported as deleted, and exists", c.Secret)
		}
	}
}

func (fx *tenantFixture) assertEntryRows(r tenantReport, before, after state) {
	fx.t.Helper()
	for _, app := range unionKeys(before.Delivered, after.Delivered) {
		previous, existed := before.Delivered[app]
		current, exists := after.Delivered[app]
		outcomes := selectOutcomes(
			r.Entries,
			func(c reportRow) (reportedOutcome, bool) { return c.Outcome, c.App == app },
		)
		fx.assertOutcomes("the change of the entry of "+app, outcomes, previous != current || existed != exists)
		if slices.Contains(listCurrentApps(), app) { // the others have no Application
			outcomes = selectOutcomes(
				r.Entries,
				func(c reportRow) (reportedOutcome, bool) { return c.Refreshed, c.App == app },
			)
			fx.assertOutcomes("the refresh of "+app, outcomes, after.Refreshes[app] > before.Refreshes[app])
		}
	}
}

func (fx *tenantFixture) assertEditRows(r tenantReport, before, after map[string]string) {
	fx.t.Helper()
	for _, app := range listCurrentApps() {
		outcomes := selectOutcomes(
			r.Edits,
			func(c reportRow) (reportedOutcome, bool) { return c.Outcome, c.App == app },
		)
		fx.assertOutcomes("the edit of "+app, outcomes, before[getManifestPath(app)] != after[getManifestPath(app)])
	}
}

func (fx *tenantFixture) assertCommits(r tenantReport, before, after state) {
	fx.t.Helper()
	pushed := 0
	for _, commit := range r.Commits {
		if commit.Pushed {
			pushed++
			if !slices.Contains(after.Commits, commit.ID) {
				fx.t.Errorf("commit %s is reported as pushed, and is not in the remote", commit.ID)
			}
		}
	}
	hasUnknownOutcome := slices.ContainsFunc(r.Edits, func(c reportRow) bool { return c.Outcome == outcomeUnknown })
	if added := len(after.Commits) - len(before.Commits); pushed != added && !hasUnknownOutcome {
		fx.t.Errorf("%d commits are reported as pushed, and the remote has gained %d", pushed, added)
	}
}

// assertOutcomes accepts several outcomes, because a run that retried may report one per attempt. No outcome means no
// change.
func (fx *tenantFixture) assertOutcomes(change string, outcomes []reportedOutcome, occurred bool) {
	fx.t.Helper()
	var effective reportedOutcome
	for _, c := range outcomes {
		if effective != outcomeDone && (c == outcomeDone || c == outcomeUnknown) {
			effective = c
		}
	}
	if !effective.isConsistentWith(occurred) {
		fx.t.Errorf("%s is reported as %q, but occurred is %t", change, outcomes, occurred)
	}
}

func selectOutcomes(rows []reportRow, pick func(reportRow) (reportedOutcome, bool)) []reportedOutcome {
	var outcomes []reportedOutcome
	for _, r := range rows {
		if c, ok := pick(r); ok {
			outcomes = append(outcomes, c)
		}
	}
	return outcomes
}

func unionKeys[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
