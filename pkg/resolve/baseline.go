package resolve

import (
	"maps"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// loadBaseline returns the recorded state. If its revisions are absent or outdated, one revision that describes the
// existing Secrets replaces them.
func loadBaseline(p *pass) state.State {
	recorded, name := p.snapshot.State, state.FormatName(p.snapshot.Tenant.Name)
	baseline := recorded.State
	switch {
	case recorded.Exists() && !recorded.IsValid:
		p.warn(
			"Secret %s is corrupt, so the earlier revisions are lost; the next write rebuilds it from the tenant's Secrets",
			name,
		)
	case isOutdated(p.snapshot):
		p.warn(
			"Secret %s is older than the tenant's other Secrets, as a backup would be, so its revisions are not used; "+
				"the next write rebuilds it",
			name,
		)
		baseline.Revisions, baseline.Progress = nil, baseline.Progress.DiscardVerifications()
	}
	if len(baseline.Revisions) == 0 && !p.snapshot.Secrets.IsEmpty() {
		baseline.Revisions = state.Revisions{importSecrets(p.snapshot.Snapshot)}
	}
	return baseline
}

// isOutdated reports whether a revision was recorded after those that the state has.
func isOutdated(s *snapshot.Reader) bool {
	revisions := s.State.Revisions
	latest := revisions.GetLatest()
	if len(revisions) == 0 || s.Secrets.GetNewestBasis().Revision < latest.Number {
		return false
	}
	if s.Secrets.GetNewestBasis().Revision > latest.Number {
		return true
	}
	// A run that is interrupted before it records its revision leaves such Secrets too, but it has delivered none.
	return latest.IsDelivered() && len(latest.Deliveries) > 0 &&
		slices.ContainsFunc(latest.ListApps(), func(app string) bool {
			current := s.Secrets.GetCurrent(app)
			if current == nil || current.Basis.Revision != latest.Number ||
				current.RecordedHash == latest.Apps[app].Hash {
				return false
			}
			injection := naming.Injection{Secret: current.Name, Hash: current.RecordedHash}
			_, isRecorded := revisions.FindLast(
				func(revision state.Revision) bool { return revision.Apps[app] == injection },
			)
			mayBeReverted := isRecorded && s.IsRevertible
			return !mayBeReverted && slices.Contains(s.ListDelivered(app), injection)
		})
}

// isImported reports whether the baseline's revision describes the existing Secrets, and is not recorded yet.
func isImported(p *pass) bool {
	return len(p.getRevisions()) > 0 && p.getRevisions()[0].Number > p.snapshot.State.Revisions.GetLatest().Number
}

func importSecrets(s *snapshot.Snapshot) state.Revision {
	imported := state.Revision{
		Cause:    state.CauseImport,
		Apps:     state.Injections{},
		IsPinned: true,
		Formats:  s.Tenant.Formats,
	}
	imported.Number = max(s.Secrets.GetNewestBasis().Revision, s.State.Revisions.GetLatest().Number) + 1
	var newest []*secret.Observed
	for _, app := range s.Secrets.ListApps() {
		current := s.Secrets.GetCurrent(app)
		newest = append(newest, current)
		imported.Apps[app] = naming.Injection{}
		if current.RecordedHash != "" {
			imported.Apps[app] = naming.Injection{Secret: current.Name, Hash: current.RecordedHash}
		}
	}
	secret.SortNewestFirst(newest)
	imported.Time, imported.Sources = newest[0].History.GetLatestTime(), importVersions(s, newest[0])
	return imported
}

// importVersions matches the versions in a Secret's annotation, which names no source, to the most likely sources.
func importVersions(s *snapshot.Snapshot, observed *secret.Observed) source.Versions {
	tiers := buildConfig(s, s.Details.Tiers).Tiers
	if observed.Format1 != nil {
		tiers = state.ConvertFormat1Config(observed.Format1).Tiers
	}
	if len(tiers) != len(observed.Versions) {
		return nil
	}
	versions := make(source.Versions, len(tiers))
	for index, tier := range tiers {
		versions[index] = state.ConvertVersionLabel(tier.Source, observed.Versions[index])
	}
	return versions
}

// completeImport adds to an imported revision what only the sources can tell.
func completeImport(p *pass, desired *evaluation) {
	imported := p.getLatest()
	imported.Apps = maps.Clone(imported.Apps)
	rotating := map[string][]state.RotatingKey{}
	for app := range imported.Apps {
		rotating[app] = desired.listRotatingKeys(app)
		if desired.values[app].Hash == "" && isUninjected(p.snapshot, app) {
			imported.Apps[app] = naming.Injection{} // the Secret has outlived the app's config
		}
	}
	for _, app := range p.snapshot.Apps {
		if !imported.HasApp(app) && desired.values[app].Hash == "" { // an app without config has no Secret to import
			imported.Apps[app] = naming.Injection{}
		}
	}
	imported.RotatingKeys = state.GroupByApp(rotating)
	p.result.Baseline = p.result.Baseline.ReplaceRevision(imported)
}

func isUninjected(s *snapshot.Reader, app string) bool {
	return slices.ContainsFunc(s.GetDeliveries(), func(delivery snapshot.Delivery) bool {
		injection, isKnown := delivery.Injections[app]
		return isKnown && injection.Secret == ""
	})
}

// inferLostHold returns a hold for the apps of a tenant whose state was lost, and whose Secrets show that something
// kept them from their desired value.
func inferLostHold(p *pass, desired *evaluation) state.Holds {
	if !p.snapshot.Secrets.ExpectsState() {
		return nil
	}
	versions := desired.tiers.ListVersions()
	var apps state.AppList
	for _, app := range p.snapshot.Apps {
		current, hash := p.snapshot.Secrets.GetCurrent(app), desired.values[app].Hash
		if current == nil || current.RecordedHash == hash || hash == "" {
			continue
		}
		isSavedSince := slices.ContainsFunc(versions, func(version source.Version) bool {
			return version.CreatedAt.After(current.History.GetLatestTime())
		})
		wasMovedOff := p.snapshot.Secrets.HasHeld(app, hash) && !isSavedSince
		isFromSameVersions := current.Basis.Revision > 0 && !p.operation.Lifts(operation.GuardConfig) &&
			slices.EqualFunc(
				versions,
				current.Versions,
				func(version source.Version, id string) bool { return version.ID == id },
			)
		if wasMovedOff || isFromSameVersions {
			apps = append(apps, app)
		}
	}
	if len(apps) == 0 {
		return nil
	}
	return state.Holds{{Cause: state.CauseRollback, Scope: &state.HoldScope{Apps: apps, Sources: versions}}}
}

// requireRevisions rejects a tenant that has no usable record.
func requireRevisions(p *pass) error {
	if len(p.getRevisions()) > 0 && !isImported(p) {
		return nil
	}
	tenant := p.snapshot.Tenant
	return usererror.New("%s has no recorded revisions in namespace %s of context %s", tenant.Name, tenant.Namespace, p.snapshot.Context).
		Hint("check -n and --context; the first apply or sync that changes something records one, " +
			"and until then --version-id selects an earlier version")
}
