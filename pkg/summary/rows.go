package summary

import (
	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// SecretRow is what was planned for one Secret, and what became of it. Outcome is empty if there was nothing to do.
type SecretRow struct {
	App             string      `json:"app"`
	Secret          string      `json:"secret,omitempty"`
	Action          plan.Action `json:"action"`
	Reason          plan.Reason `json:"reason,omitempty"`
	Hash            string      `json:"hash,omitempty"`
	TriggersRollout bool        `json:"rolls"`
	document.Difference
	Outcome     plan.Outcome `json:"outcome,omitempty"`
	SkipReason  string       `json:"why,omitempty"`
	Undelivered bool         `json:"undelivered,omitempty"`
	Terminating bool         `json:"terminating,omitempty"`
	// Superseded marks an orphan that holds an earlier value of a current app.
	Superseded bool `json:"superseded,omitempty"`

	// ReplacesSecret reports that a created Secret supersedes another of the app's.
	ReplacesSecret bool `json:"-"`
}

// EntryRow is a change of the published ConfigMap.
type EntryRow struct {
	App    string `json:"app"`
	Action string `json:"action"`
	Secret string `json:"secret,omitempty"`
	Hash   string `json:"hash,omitempty"`
	// Outcome is that of the ConfigMap's write, and Refreshed that of the requests to the Applications.
	Outcome      plan.Outcome `json:"outcome,omitempty"`
	Refreshed    plan.Outcome `json:"refreshed,omitempty"`
	Applications []string     `json:"applications,omitempty"`
	ManualSync   bool         `json:"manualSync,omitempty"`
}

// EditRow is a change of one app's files.
type EditRow struct {
	App     string          `json:"app"`
	Action  string          `json:"action"`
	Files   []plan.FileEdit `json:"files,omitempty"`
	Note    string          `json:"note,omitempty"`
	Outcome plan.Outcome    `json:"outcome,omitempty"`
	// KeepsBuild is that of plan.DeliveryChange.
	KeepsBuild bool `json:"keepsBuild,omitzero"`
}

// Commit is a commit that the run made.
type Commit struct {
	ID     string `json:"id"`
	Pushed bool   `json:"pushed"`
	// Branch is set for a commit on a review branch.
	Branch string `json:"branch,omitempty"`
}

// StateRow is a change of the state Secret.
type StateRow struct {
	// Revision and Cause are set if the change adds a revision.
	Revision      int         `json:"revision,omitempty"`
	Cause         state.Cause `json:"cause,omitempty"`
	ChangesConfig bool        `json:"changesConfig,omitempty"`
	ClearsHolds   bool        `json:"clearsHolds,omitempty"`
	Deletes       bool        `json:"deletes,omitempty"`
	// Freeze is set if the change makes one, and EndsFreeze if it removes one.
	Freeze     state.Freeze `json:"freeze,omitzero"`
	EndsFreeze bool         `json:"endsFreeze,omitempty"`
	Outcome    plan.Outcome `json:"outcome"`
	// IsRollback reports that the run recorded or completed a rollback, or a revert in Git.
	IsRollback bool `json:"-"`
}

// attemptLog has the last event of each change.
type attemptLog map[plan.ChangeID]plan.Event

// getOutcome returns OutcomePlanned for a change without an event.
func (l attemptLog) getOutcome(kind plan.Kind, name string) plan.Outcome {
	if event, found := l[plan.ChangeID{Kind: kind, Name: name}]; found {
		return event.Outcome
	}
	return plan.OutcomePlanned
}

func (l attemptLog) newSecretRow(change plan.SecretChange) SecretRow {
	row := SecretRow{
		App:             change.App,
		Secret:          change.Injection.Secret,
		Action:          change.Action,
		Reason:          change.Reason,
		Hash:            change.Injection.Hash,
		TriggersRollout: change.TriggersRollout,
		SkipReason:      change.SkipReason,
		Undelivered:     change.Undelivered,
		Terminating:     change.Terminating,
		ReplacesSecret:  change.ReplacesSecret,
	}
	if change.PublicDifference != nil {
		change.Difference = *change.PublicDifference
	}
	switch {
	case change.SkipReason != "":
		row.Outcome, row.Difference = plan.OutcomeKept, change.Difference
	case change.Write != nil:
		row.Outcome, row.Difference = l.getOutcome(plan.KindSecret, row.Secret), change.Difference
	case change.Terminating:
		row.Outcome = l[plan.ChangeID{Kind: plan.KindSecret, Name: row.Secret}].Outcome
	}
	return row
}

func (l attemptLog) newOrphanRow(orphan plan.Orphan, isPreview bool) SecretRow {
	event := l[plan.ChangeID{Kind: plan.KindDeletion, Name: orphan.Secret}]
	row := SecretRow{
		App:        orphan.App,
		Secret:     orphan.Secret,
		Action:     plan.ActionOrphan,
		Superseded: orphan.Superseded,
		Outcome:    event.Outcome,
		SkipReason: event.Detail,
	}
	if orphan.KeepReason != "" {
		row.Outcome, row.SkipReason = plan.OutcomeKept, orphan.KeepReason
	} else if orphan.Delete && isPreview {
		row.Outcome = plan.OutcomePlanned
	}
	return row
}

func (l attemptLog) newEditRow(change plan.DeliveryChange) EditRow {
	row := EditRow{App: change.ID.Name, Action: change.Action, Files: change.Files, Note: change.Note}
	row.KeepsBuild = change.KeepsBuild
	if len(change.Files) > 0 {
		row.Outcome = l.getOutcome(plan.KindEdit, row.App)
	}
	return row
}

func (l attemptLog) newEntryRow(change plan.DeliveryChange) EntryRow {
	row := EntryRow{
		App: change.ID.Name, Action: change.Action, Secret: change.Injection.Secret, Hash: change.Injection.Hash,
		Applications: change.Applications, ManualSync: change.ManualSync,
	}
	if change.Action != plan.EntryRefresh {
		row.Outcome = l.getOutcome(plan.KindEntry, row.App)
	}
	if change.Action == plan.EntryPublish || change.Action == plan.EntryRefresh {
		row.Refreshed = l.getOutcome(plan.KindRefresh, row.App)
	}
	if event, found := l[plan.ChangeID{Kind: plan.KindRefresh, Name: row.App}]; found {
		row.Applications, row.ManualSync = event.Applications, event.ManualSync
	}
	return row
}

func (l attemptLog) newStateRow(p plan.Plan) *StateRow {
	event, wasAttempted := l[plan.ChangeID{Kind: plan.KindState}]
	switch {
	case p.State == nil && wasAttempted:
		return &StateRow{Deletes: true, Outcome: event.Outcome}
	case p.State == nil:
		return nil
	}
	next := p.State.Next
	row := &StateRow{ChangesConfig: p.State.ChangesConfig, Outcome: l.getOutcome(plan.KindState, "")}
	if p.State.ChangesFreeze {
		row.Freeze, row.EndsFreeze = next.Freeze, next.Freeze == state.Freeze{}
	}
	row.ClearsHolds = p.State.ChangesHolds && len(next.Holds) == 0
	_, row.IsRollback = next.Revisions.FindLast(func(revision state.Revision) bool {
		isCompleted := revision.Number == next.Revisions.GetLatest().Number && p.HasChanges()
		return len(revision.Reverts) > 0 && (revision.Number > p.Subject.Revision || isCompleted)
	})
	if revision := next.Revisions.GetLatest(); p.State.AddsRevision {
		row.Revision, row.Cause = revision.Number, revision.Cause
	}
	return row
}
