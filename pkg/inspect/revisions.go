package inspect

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/suggest"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/resolve"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// Revision describes one of a tenant's revisions.
type Revision struct {
	Number     int           `json:"number"`
	Time       time.Time     `json:"time"`
	Cause      state.Cause   `json:"cause"`
	User       string        `json:"user,omitempty"`
	Reason     string        `json:"reason,omitempty"`
	RollbackTo int           `json:"rollbackTo,omitempty"`
	Sources    []plan.Source `json:"sources"`
	// ChangedApps have another hash than in the revision before.
	ChangedApps []string `json:"changedApps,omitempty"`
	// Keys are those that the revision records as changed, and Changes has them by source.
	Keys       []string           `json:"keys,omitempty"`
	Changes    []state.SourceKeys `json:"changes,omitempty"`
	Deliveries []string           `json:"deliveries,omitempty"`
	Pending    bool               `json:"pending,omitempty"`
	RolledBack bool               `json:"rolledBack,omitempty"`
	// Verdict is empty if no run has monitored the revision.
	Verdict state.Verdict `json:"verdict,omitempty"`
	// Running marks the newest revision whose hashes are those of all ready pods.
	Running  bool     `json:"running,omitempty"`
	Liveness Liveness `json:"live"`
}

// RevisionFilter selects revisions. The zero value selects all.
type RevisionFilter struct {
	Since time.Time
	// Keys selects the revisions that changed one of these key paths, or a key below it.
	Keys []string
}

func (f RevisionFilter) selects(revision state.Revision) bool {
	isMatched := func(change state.Change) bool { return slices.ContainsFunc(f.Keys, change.Key.IsMatchedBy) }
	hasKey := len(f.Keys) == 0 || slices.ContainsFunc(revision.Changes.ListAll(), isMatched)
	return hasKey && !revision.Time.Before(f.Since)
}

// ListRevisions returns each tenant's revisions. It reads the states and, where a revision is selected, the pods.
func (i *Inspector) ListRevisions(
	ctx context.Context,
	tenants []config.Tenant,
	filter RevisionFilter,
) ([]Result, error) {
	results, recordedKeys := make([]Result, len(tenants)), make([][]document.Key, len(tenants))
	errs := parallel.Each(i.Parallelism, tenants, func(index int, tenant config.Tenant) error {
		result := &results[index]
		result.Subject = plan.Subject{Tenant: tenant.Name, Context: tenant.Context, Namespace: tenant.Namespace}
		client, err := i.Observer.Clusters.GetClient(tenant.Context)
		if err != nil {
			return err
		}
		s := &snapshot.Snapshot{Tenant: tenant, Context: client.Context, Now: i.Observer.Now()}
		if s.State, err = client.GetState(ctx, tenant.Namespace, tenant.Name); err != nil {
			return err
		}
		s.Apps = s.State.Revisions.GetLatest().ListApps()
		result.Subject = plan.NewSubject(s, operation.Operation{}, resolve.Resolution{ActiveHolds: s.State.Holds})
		if len(s.State.Revisions) == 0 {
			result.Warnings = []string{"no revision is recorded; check -n and --context"}
		}
		recordedKeys[index] = listRecordedKeys(s.State.Revisions)
		return i.describeRevisions(ctx, s, filter, result)
	})
	isComplete := true
	for index, err := range errs {
		results[index].Err, isComplete = err, isComplete && err == nil
	}
	if !isComplete { // a tenant that could not be read may have the keys
		return results, nil
	}
	return results, validateKeys(filter.Keys, slices.Concat(recordedKeys...))
}

func listRecordedKeys(revisions state.Revisions) []document.Key {
	var keys []document.Key
	for _, revision := range revisions {
		for _, change := range revision.Changes.ListAll() {
			keys = append(keys, change.Key)
		}
	}
	return keys
}

// validateKeys keeps a mistyped key from looking like one that has not changed.
func validateKeys(queries []string, recorded []document.Key) error {
	for _, query := range queries {
		if !slices.ContainsFunc(recorded, func(key document.Key) bool { return key.IsMatchedBy(query) }) {
			return usererror.New("none of the last %d revisions changed a key that --key %q matches", state.MaxRevisions, query).
				Hint("%s", suggest.FormatNearest(query, document.FormatKeys(recorded)))
		}
	}
	return nil
}

// describeRevisions lists the selected revisions, newest first.
func (i *Inspector) describeRevisions(
	ctx context.Context,
	s *snapshot.Snapshot,
	filter RevisionFilter,
	result *Result,
) error {
	revisions := s.State.Revisions
	if !slices.ContainsFunc(revisions, filter.selects) {
		return nil
	}
	running, err := i.readRunningHashes(ctx, s)
	if ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		result.Warnings = append(result.Warnings, fmt.Sprintf("no revision is marked as running: %v", err))
	}
	runningNumber := running.findRunningRevision(revisions)
	for _, revision := range slices.Backward(revisions) {
		if filter.selects(revision) {
			described := describeRevision(revisions, revision)
			described.Running = revision.Number == runningNumber
			described.Liveness = running.computeLiveness(revisions, revision.Number, described.ChangedApps)
			result.Details.Revisions = append(result.Details.Revisions, described)
		}
	}
	return nil
}

func describeRevision(revisions state.Revisions, revision state.Revision) Revision {
	previous, _ := revisions.Find(revision.Parent)
	isUnchanged := func(app string) bool { return naming.IsSameHash(revision.Apps[app].Hash, previous.Apps[app].Hash) }
	return Revision{
		Number:      revision.Number,
		Time:        revision.Time,
		Cause:       revision.Cause,
		User:        revision.User,
		Reason:      revision.Reason,
		RollbackTo:  revision.RollbackTo,
		Sources:     plan.DescribeSources(revision.Sources),
		ChangedApps: slices.DeleteFunc(revision.ListApps(), isUnchanged),
		Keys:        revision.ListKeys(),
		Changes:     revision.GroupKeysBySource(),
		Deliveries:  revision.Deliveries,
		Pending:     revision.Pending,
		Verdict:     revision.Verdict,
		RolledBack:  revisions.IsRolledBack(revision.Number),
	}
}

func (i *Inspector) readRunningHashes(ctx context.Context, s *snapshot.Snapshot) (runningHashes, error) {
	pods, err := i.listAppPods(ctx, s)
	running := runningHashes{}
	for app, appPods := range pods {
		for _, pod := range appPods {
			if pod.hash != "" && pod.isServing && !slices.Contains(running[app], pod.hash) {
				running[app] = append(running[app], pod.hash)
			}
		}
	}
	return running, err
}
