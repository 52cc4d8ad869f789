package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// StateChange is the plan for the state Secret. It is written after the apps' Secrets and before any delivery,
// so its precondition orders concurrent runs. If a delivery follows, a second write marks the revision complete.
type StateChange struct {
	Precondition secret.Precondition
	// Next is the state after every change has succeeded.
	Next state.State
	// Previous has the apps' injections before the change. An app whose write fails keeps its own.
	Previous state.Injections
	// UncheckedApps need an entry in Operation.FailingChecks. The plan must be computed again with those.
	UncheckedApps state.AppList

	AddsRevision    bool
	ChangesConfig   bool
	ChangesHolds    bool
	ChangesProgress bool
	ChangesFreeze   bool
}

func (c *StateChange) changesSettings() bool {
	return c.ChangesConfig || c.ChangesHolds || c.ChangesProgress || c.ChangesFreeze
}

// BuildPendingState returns the state to record while deliveries are outstanding, or after the writes of failedApps
// failed. It returns false if that would record nothing new.
func (c *StateChange) BuildPendingState(failedApps map[string]bool) (state.State, bool) {
	if !c.AddsRevision {
		return c.Next, c.changesSettings()
	}
	revision := c.Next.Revisions.GetLatest()
	revision.Pending, revision.Apps = true, maps.Clone(revision.Apps)
	if !revision.Cause.IsUpdate() { // its hold keeps the revision's values, so that a rerun converges on them
		return c.Next.ReplaceRevision(revision), true
	}
	for app := range failedApps {
		revision.Apps[app] = c.Previous[app]
		if _, existed := c.Previous[app]; !existed {
			delete(revision.Apps, app)
		}
	}
	return c.Next.ReplaceRevision(revision), c.changesSettings() || !revision.Apps.Equal(c.Previous)
}

// ComputeStateUpdate returns the plan of an operation that involves no app's value.
func ComputeStateUpdate(in Input) Plan {
	computed := Plan{Subject: NewSubject(in.Snapshot.Snapshot, in.Operation, in.Resolution)}
	change := newStateChange(in)
	switch recorded := in.Snapshot.State; in.Operation.Kind {
	case operation.RecordVerdict:
		change.Next, change.ChangesProgress = change.Next.Conclude(in.Operation.Conclusion)
	case operation.RecordNotified: // it leaves outdated revisions to a run that reads the sources
		change = &StateChange{Precondition: recorded.Precondition, Next: recorded.State}
		change.Next.Notified = recorded.Notified.Merge(in.Operation.Notified)
		change.ChangesProgress = !maps.Equal(change.Next.Notified, recorded.Notified)
	default:
		change.ChangesFreeze = change.Next.Freeze != recorded.Freeze
	}
	if change.changesSettings() && in.Snapshot.State.IsValid {
		computed.State = change
	}
	return computed
}

// newStateChange returns the change to the resolution's baseline and holds.
func newStateChange(in Input) *StateChange {
	resolution := in.Resolution
	change := &StateChange{
		Precondition: in.Snapshot.State.Precondition,
		Next:         resolution.Baseline,
		Previous:     in.getLatest().Apps,
		AddsRevision: in.getLatest().Number != in.Snapshot.State.Revisions.GetLatest().Number,
		ChangesHolds: resolution.ChangesHolds,
	}
	change.Next.Holds = resolution.Holds
	if resolution.SharedVersions != nil {
		change.Next.Progress.SharedVersions = resolution.SharedVersions
		change.Next.Progress.WithheldKeys = resolution.WithheldKeys
	}
	return change
}

// planState returns nil if the state does not change.
func planState(p planner, changes []SecretChange) *StateChange {
	recorded := p.Snapshot.State
	if !recordsState(p, changes) {
		return nil
	}
	change := newStateChange(p.Input)
	change.ChangesConfig = hasConfigChanged(p.Input) || findOriginalNamespace(p.Input) != ""
	next := &change.Next
	next.Namespace, next.Config = p.Snapshot.Tenant.Namespace, p.Resolution.Config
	next.FormerSchemes = p.Snapshot.ListFormerSchemes()
	for _, delivery := range p.deliveries {
		next.Config.ArgoCD.Server = cmp.Or(delivery.NewServer, next.Config.ArgoCD.Server)
	}
	updatesRevisions := change.planRevision(p, newRevision(p, changes))
	*next, change.UncheckedApps = planVerifications(p, *next, changes)
	change.ChangesProgress = changesProgress(p.Input, next.Progress)
	changesValue := slices.ContainsFunc(
		changes,
		func(change SecretChange) bool { return p.getLatest().Apps[change.App] != change.Injection },
	)
	switch {
	case change.changesSettings():
	case !recorded.IsValid && !p.getSecrets().ExpectsState() && !writesSecret(changes):
		return nil // a tenant in format 1 is migrated by its first change
	case !updatesRevisions, p.Operation.IsPreview() && !changesValue && len(recorded.Revisions) > 0:
		return nil // that an app has left, or that a delivery has completed, is no difference
	}
	return change
}

// recordsState reports whether the run may write the state.
func recordsState(p planner, changes []SecretChange) bool {
	if !p.Operation.Kind.WritesSecrets() || p.draft.ConfigConflict != nil || p.Resolution.Revision.Cause == "" {
		return false
	}
	// The role of a healing job may lack the right to create the state, which is left to the pipeline.
	return p.Operation.Kind != operation.Heal || p.Snapshot.State.IsValid && writesSecret(changes)
}

// planRevision adds revision unless it repeats the latest one, which it may complete instead.
// It reports whether the revisions differ from the recorded ones.
func (c *StateChange) planRevision(p planner, revision state.Revision) bool {
	latest := c.Next.Revisions.GetLatest()
	if revision.Apps.Equal(latest.Apps) && len(c.Next.Revisions) > 0 {
		isCompleted := completeRevision(p, &latest, revision)
		isRenewed := renewRotatingKeys(&latest, revision)
		c.Next = c.Next.ReplaceRevision(latest)
		if isCompleted {
			c.completeCarriedRevision(p)
		}
		return isCompleted || isRenewed || c.AddsRevision
	}
	c.completeCarriedRevision(p)
	c.Next, c.AddsRevision = c.Next.AddRevision(revision), true
	return true
}

// completeCarriedRevision records as delivered the pending revision that the deliveries carry before this run.
// Its branch was merged, or its run ended before it recorded the delivery.
func (c *StateChange) completeCarriedRevision(p planner) {
	isCarried := func(earlier state.Revision) bool { return earlier.Pending && p.Snapshot.IsCarried(earlier) }
	if carried, found := c.Next.Revisions.FindLast(isCarried); found {
		carried.Pending = false
		c.Next = c.Next.ReplaceRevision(carried)
	}
}

// completeRevision records that the run delivers latest, which has the values of repeated. It reports whether that
// changes it.
func completeRevision(p planner, latest *state.Revision, repeated state.Revision) bool {
	delivers := len(repeated.Deliveries) > 0
	// Only a run with the pending revision's deliveries can complete it.
	completesPending := latest.Pending && (delivers || len(latest.Deliveries) == 0) && p.deliversAllApps()
	isRedelivered := delivers && slices.ContainsFunc(p.deliveries, Delivery.HasChanges) &&
		(!slices.Equal(latest.Deliveries, repeated.Deliveries) || repeated.Pending)
	newBranches := slices.DeleteFunc(
		slices.Clone(repeated.Branches),
		func(branch string) bool { return slices.Contains(latest.Branches, branch) },
	)
	isProposedAgain := latest.Pending && repeated.Pending && len(newBranches) == 0
	if !completesPending && !isRedelivered || isProposedAgain {
		return false
	}
	latest.Pending, latest.Deliveries = repeated.Pending, repeated.Deliveries
	latest.Branches = slices.Concat(latest.Branches, newBranches)
	return true
}

// renewRotatingKeys gives latest the rotating keys of repeated, and reports whether that must be recorded. A key can
// come to rotate without a new value, as when an equal override is removed, and its next change must then count as a
// rotation.
func renewRotatingKeys(latest *state.Revision, repeated state.Revision) bool {
	recorded := latest.RotatingKeys
	latest.RotatingKeys = repeated.RotatingKeys
	for _, group := range repeated.RotatingKeys {
		for _, app := range group.Apps {
			known := recorded.List(app)
			isNew := func(rotating state.RotatingKey) bool { return !state.IsRotation(rotating.Key, known, group.Items) }
			if slices.ContainsFunc(group.Items, isNew) {
				return true
			}
		}
	}
	return false
}

func newRevision(p planner, changes []SecretChange) state.Revision {
	revision := p.Resolution.Revision
	parent, _ := p.Resolution.Baseline.Revisions.Find(revision.Parent)
	revision.Time = secret.NextTimestamp(p.getLatest().Time, p.Snapshot.Now)
	revision.User, revision.Reason = "", p.Operation.Reason
	revision.Apps, revision.Deliveries, revision.Branches, revision.Pending = state.Injections{}, nil, nil, false
	for app, injection := range parent.Apps {
		hasLeft := p.Resolution.DeliversEdits && p.selects(app) && !p.Snapshot.HasApp(app)
		if !hasLeft {
			revision.Apps[app] = injection
		}
	}
	for _, change := range changes {
		if p.recordsValue(change) {
			revision.Apps[change.App] = change.Injection
		}
	}
	for index, delivery := range p.deliveries {
		// A run for some apps cannot verify the delivery of the others.
		if delivery.Deploys && p.deliversAllApps() {
			revision.Deliveries = append(revision.Deliveries, delivery.Name)
		}
		if delivery.Branch == "" {
			continue
		}
		if carried := p.Snapshot.GetDeliveries(); carried != nil &&
			revision.Apps.HasDifferentHash(carried[index].Injections) {
			revision.Branches, revision.Pending = []string{delivery.Branch}, true
		}
	}
	return revision
}
