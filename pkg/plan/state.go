package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// StateChange is the plan for the state Secret. It is written after the apps' Secrets and before any delivery,
// so its precondition orders concurrent runs. If a delivery follows, a second write marks the revision complete.
type StateChange struct {
	Precondition secret.Precondition `json:"precondition,omitzero"`
	// Next is the state after every change has succeeded.
	Next state.State `json:"next"`
	// Previous has the apps' injections before the change. An app whose write fails keeps its own.
	Previous state.Injections `json:"previous,omitempty"`

	AddsRevision    bool `json:"addsRevision,omitzero"`
	ChangesConfig   bool `json:"changesConfig,omitzero"`
	ChangesHolds    bool `json:"changesHolds,omitzero"`
	ChangesProgress bool `json:"changesProgress,omitzero"`
}

func (c *StateChange) changesSettings() bool {
	return c.ChangesConfig || c.ChangesHolds || c.ChangesProgress
}

// BuildPendingState returns the state to record while deliveries are outstanding, or after the writes of failedApps
// failed. It returns false if that would record nothing new.
func (c *StateChange) BuildPendingState(failedApps map[string]bool) (state.State, bool) {
	changesSettings := c.changesSettings()
	if !c.AddsRevision {
		return c.Next, changesSettings
	}
	revision := c.Next.Revisions.GetLatest()
	revision.Pending, revision.Apps = true, maps.Clone(revision.Apps)
	if revision.Cause != state.CauseUpdate { // its app hold makes a rerun converge on the revision's values
		return c.Next.ReplaceLatest(revision), true
	}
	for app := range failedApps {
		revision.Apps[app] = c.Previous[app]
	}
	return c.Next.ReplaceLatest(revision), changesSettings || !revision.Apps.Equal(c.Previous)
}

// GetRevisions returns the recorded revisions. If there are none, it returns one that describes the existing Secrets.
func (in *Input) GetRevisions() state.Revisions {
	if len(in.State.Revisions) > 0 || in.Secrets.IsEmpty() {
		return in.State.Revisions
	}
	imported := state.Revision{Number: in.State.Latest.Number + 1, Cause: state.CauseImport, Apps: state.Injections{}}
	var newest []*secret.Observed
	for _, app := range in.Secrets.ListApps() {
		current := in.Secrets.GetCurrent(app)
		imported.Apps[app], newest = naming.Injection{Secret: current.Name, Hash: current.RecordedHash}, append(newest, current)
		for _, delivery := range in.Deliveries {
			if delivered, wasRead := delivery.Delivered[app]; wasRead && delivered.Secret == "" && in.Desired.Values[app].Hash == "" || current.RecordedHash == "" {
				imported.Apps[app] = naming.Injection{} // the Secret has outlived the app's config
			}
		}
	}
	secret.SortNewestFirst(newest)
	imported.Time = newest[0].History.GetLatestTime()
	if tiers := in.getRecordedTiers(newest[0]); len(tiers) == len(newest[0].Versions) {
		for index, tier := range tiers {
			imported.Sources = append(imported.Sources, state.SourceVersion{Source: tier.Source, Version: newest[0].Versions[index]})
		}
	}
	return state.Revisions{imported}
}

// getRecordedTiers returns the tiers that the Secret's Versions most likely refer to.
func (in *Input) getRecordedTiers(observed *secret.Observed) []state.Tier {
	if observed.Format1 != nil {
		return state.ConvertFormat1Config(observed.Format1).Tiers
	}
	return in.Desired.Config.Tiers
}

func planState(in *Input, changes []SecretChange, progress state.Progress) *StateChange {
	writesSecret := slices.ContainsFunc(changes, func(change SecretChange) bool { return change.Write != nil })
	if !in.State.HasPayload || in.KeepState || !in.Policy.WriteSecrets || in.Policy.OnlyCrashing && !writesSecret {
		return nil
	}
	change := newStateChange(in, progress)
	if !in.State.IsValid && !in.Secrets.hasFormat2 && !writesSecret && !change.changesSettings() {
		return nil // a tenant in format 1 is migrated by its first change
	}
	latest := change.Next.Revisions.GetLatest()
	changesValue := slices.ContainsFunc(changes, func(change SecretChange) bool { return latest.Apps[change.App] != change.Injection })
	if in.Policy.Preview && !changesValue && !change.changesSettings() && len(in.State.Revisions) > 0 {
		return nil // recording that an app has left, or that a delivery has completed, is not a difference
	}
	if updatesRevisions := change.planRevision(in, newRevision(in, changes, latest)); updatesRevisions || change.changesSettings() {
		change.Next.SupersededHashes = in.listSupersededHashes(change.Next.Revisions.GetLatest().Apps)
		return change
	}
	return nil
}

func newStateChange(in *Input, progress state.Progress) *StateChange {
	recorded := in.State.Progress
	recorded.SharedVersions = progress.SharedVersions // a run without waves records them only along with another change
	change := &StateChange{
		Precondition: in.State.Precondition, Next: in.State.State, ChangesConfig: in.hasConfigChanged(), ChangesHolds: !in.Desired.Holds.Equal(in.State.Holds),
		ChangesProgress: in.changesSharedVersions() || !progress.Equal(recorded),
	}
	next := &change.Next
	next.FormerSchemes, next.Config = in.ListFormerSchemes(), in.Desired.Config
	for _, delivery := range in.Deliveries {
		next.Config.ArgoCD.Server = cmp.Or(delivery.NewServer, next.Config.ArgoCD.Server)
	}
	next.Holds, next.Progress, next.Revisions = in.Desired.Holds, progress, in.GetRevisions()
	change.Previous = next.Revisions.GetLatest().Apps
	return change
}

// planRevision adds revision unless it repeats the latest one, which it may complete instead. It reports whether it did either.
func (c *StateChange) planRevision(in *Input, revision state.Revision) bool {
	latest := c.Next.Revisions.GetLatest()
	isRerun := revision.Cause == latest.Cause && revision.RollbackTo == latest.RollbackTo
	isNew := !revision.Apps.Equal(latest.Apps) || revision.Cause != state.CauseUpdate && !isRerun
	if c.AddsRevision = isNew || len(in.State.Revisions) == 0; isNew || len(c.Next.Revisions) == 0 {
		if latest.Pending && in.isDelivered(latest) { // its branch was merged, or its run ended before it recorded the delivery
			latest.Pending = false
			c.Next = c.Next.ReplaceLatest(latest)
		}
		c.Next.AddRevision(revision)
		return true
	}
	return c.completeLatest(in, revision) || c.AddsRevision
}

// completeLatest records that the run delivers the latest revision, which equals revision. It reports whether that changes it.
func (c *StateChange) completeLatest(in *Input, revision state.Revision) bool {
	latest := c.Next.Revisions.GetLatest()
	// Only a run with the pending revision's deliveries can complete it.
	delivers := len(revision.Deliveries) > 0
	completesPending := latest.Pending && (delivers || len(latest.Deliveries) == 0) && in.Policy.Only == nil && in.Policy.Goal != GoalFinishRollout
	isRedelivered := delivers && slices.ContainsFunc(in.Deliveries, Delivery.HasChanges) && (!slices.Equal(latest.Deliveries, revision.Deliveries) || revision.Pending)
	if (!completesPending && !isRedelivered) || latest.Pending && revision.Pending && latest.Branch == revision.Branch {
		return false
	}
	latest.Pending, latest.Deliveries, latest.Branch = revision.Pending, revision.Deliveries, cmp.Or(revision.Branch, latest.Branch)
	c.Next = c.Next.ReplaceLatest(latest)
	return true
}

// isDelivered reports whether each of the revision's deliveries is seen to carry it.
func (in *Input) isDelivered(revision state.Revision) bool {
	for _, name := range revision.Deliveries {
		index := slices.IndexFunc(in.Deliveries, func(delivery Delivery) bool { return delivery.Name == name })
		if index < 0 || revision.Apps.HasDifferentHash(in.Deliveries[index].Delivered) {
			return false
		}
	}
	return len(revision.Deliveries) > 0
}

func newRevision(in *Input, changes []SecretChange, latest state.Revision) state.Revision {
	revision := state.Revision{
		Time: secret.NextTimestamp(latest.Time, in.Now), Sources: in.Desired.ListSourceVersions(), Apps: state.Injections{}, Formats: in.Desired.Config.Formats,
		Cause: in.Desired.Cause, RollbackFrom: in.Desired.RollbackFrom, RollbackTo: in.Desired.RollbackTo,
	}
	for app, injection := range latest.Apps {
		if in.Desired.HasApp(app) || !in.Policy.Selects(app) || in.Policy.Goal != GoalCurrent {
			revision.Apps[app] = injection
		}
	}
	for _, change := range changes {
		if change.SkipReason == "" {
			revision.Apps[change.App] = change.Injection
		}
	}
	// A run for some apps cannot vouch for the delivery of the others.
	for _, delivery := range in.Deliveries {
		if delivery.Deploys && in.Policy.Only == nil {
			revision.Deliveries = append(revision.Deliveries, delivery.Name)
		}
		if delivery.Branch != "" && revision.Apps.HasDifferentHash(delivery.Delivered) {
			revision.Branch, revision.Pending = delivery.Branch, true
		}
	}
	return revision
}
