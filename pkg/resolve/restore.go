package resolve

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

// resolveRestore assigns each app the value whose hash is already delivered, and holds the keys at which the sources
// differ.
func resolveRestore(p *pass) error {
	tiers, result := p.snapshot.GetTiers(), &p.result
	injections, err := listDeployedInjections(p)
	if err = cmp.Or(tiers.Err(), err); err != nil || p.snapshot.IsIncomplete() {
		return err
	}
	result.Config, result.Revision.Sources = buildConfig(p.snapshot.Snapshot, tiers), p.getLatest().Sources
	if !isIntact(p, injections) {
		if err := restoreValues(p, injections); err != nil || p.snapshot.IsIncomplete() {
			return err
		}
	}
	return restoreJobSecrets(p, injections)
}

func restoreValues(p *pass, injections map[string][]naming.Injection) error {
	result := &p.result
	hashes := map[string][]string{}
	for app, appInjections := range injections {
		for _, injection := range appInjections {
			hashes[app] = append(hashes[app], injection.Hash)
		}
	}
	// The search also covers the retained values, because it tells which versions they came from.
	unknown := filterHashes(hashes, func(hash string) bool { return !hasSearchResult(p, hash) })
	if _, err := searchVersions(p.values, unknown); err != nil || p.snapshot.IsIncomplete() {
		return err
	}
	if err := p.values.require(hashes); err != nil || p.snapshot.IsIncomplete() {
		return err
	}
	result.Values, result.SecretNames = map[string]document.Value{}, map[string]string{}
	for _, app := range slices.Sorted(maps.Keys(injections)) {
		current := injections[app][0]
		result.Values[app], result.SecretNames[app] = p.values.found[current.Hash], current.Secret
		for _, injection := range injections[app][1:] {
			result.LiveValues = append(
				result.LiveValues,
				LiveValue{app, injection.Secret, p.values.found[injection.Hash]},
			)
		}
	}
	holdRestoredValues(p, p.snapshot.GetTiers())
	return nil
}

func hasSearchResult(p *pass, hash string) bool {
	_, isFound := p.values.found[hash]
	return isFound
}

// isIntact reports whether nothing was lost, so that the revisions and the holds stay as they are.
func isIntact(p *pass, injections map[string][]naming.Injection) bool {
	for _, appInjections := range injections {
		for _, injection := range appInjections {
			existing := p.snapshot.Secrets.Get(injection.Secret)
			if existing == nil || existing.Hash != injection.Hash {
				return false
			}
		}
	}
	latest, recorded := p.getLatest(), p.snapshot.State
	isInterrupted := latest.Pending && latest.Cause == state.CauseRestore
	isMoved := recorded.Namespace != "" && recorded.Namespace != p.snapshot.Tenant.Namespace
	return recorded.IsValid && !isImported(p) && !isInterrupted && !isMoved
}

// holdRestoredValues describes the restored revision. A source that uses waves is not held: the tenant stays on the
// version that was found, until the waves bring the next.
func holdRestoredValues(p *pass, current snapshot.Tiers) {
	result := &p.result
	origin := findBestEvaluation(p, current)
	next := slices.Clone(current)
	for index, tier := range current {
		if !isStaged(p, tier) || !tier.HasVersions() || !origin.tiers[index].Exists() {
			continue
		}
		next[index] = origin.tiers[index]
		if recorded, isRecorded := result.Baseline.Progress.SharedVersions.Find(tier.Version); isRecorded {
			next[index] = p.snapshot.GetVersion(tier, recorded.ID)
		}
		if !next[index].Exists() {
			next[index] = origin.tiers[index]
		}
	}
	result.SharedVersions = listSharedVersions(p, next)
	result.Revision = describeTiers(p, origin.tiers)
	result.Revision.Cause = state.CauseRestore
	rotating := newAssignment()
	for app := range result.Values {
		rotating.rotating[app] = origin.listRotatingKeys(app)
	}
	result.Revision.RotatingKeys = rotating.groupRotatingKeys(p)
	desired := p.values.evaluate(next)
	if desired.findings.Err() != nil { // the correction of an invalid document is an edit, and goes out
		return
	}
	// A key that was edited since it was held is held anew, like any other undelivered edit.
	result.Holds = result.Holds.Remove(func(hold state.Hold, app string, held state.HeldKey) bool {
		_, isRestored := result.Values[app]
		return isRestored && !hold.Rejects(held, desired.getValue(app).KeyedValue)
	})
	for _, builder := range holdDifferences(p, result.Values, desired, findDefaultSource(next, nil)) {
		for _, version := range builder.hold.Versions {
			builder.addVersions(version.GetName(), nil, origin.tiers.ListVersions())
		}
		addHold(p, builder.build(result.Holds))
	}
}

// findBestEvaluation returns the versions that produce the most of the restored values.
func findBestEvaluation(p *pass, current snapshot.Tiers) *evaluation {
	best, bestCount := p.values.evaluate(current), -1
	for _, candidate := range p.values.foundAt {
		count := 0
		for app, value := range p.result.Values {
			if candidate.values[app].Hash == value.Hash {
				count++
			}
		}
		if count > bestCount {
			best, bestCount = candidate, count
		}
	}
	return best
}

// listDeployedInjections returns, for each selected app, the injection in its delivery and then the others in live pod
// templates.
func listDeployedInjections(p *pass) (map[string][]naming.Injection, error) {
	injections, tenant := map[string][]naming.Injection{}, p.snapshot.Tenant
	add := func(app string, injection naming.Injection) {
		isListed := slices.ContainsFunc(
			injections[app],
			func(known naming.Injection) bool { return known.Secret == injection.Secret },
		)
		isComplete := injection.Secret != "" && injection.Hash != ""
		if isComplete && !isListed && p.snapshot.HasApp(app) && p.operation.Selects(app) {
			injections[app] = append(injections[app], injection)
		}
	}
	for _, app := range p.snapshot.Apps {
		for _, injection := range p.snapshot.ListDelivered(app) {
			add(app, injection)
		}
	}
	workloads := p.snapshot.ListObjects(workloadstate.ListWorkloadKinds()...)
	secretIndex := status.NewSecretIndex(tenant.Name, tenant.Names, p.snapshot.Apps)
	for _, workload := range workloads.Objects {
		app, variable := secretIndex.FindApp(workload.Template)
		add(app, naming.Injection{Secret: variable.Secret, Hash: workload.Annotations[tenant.Names.Annotation]})
	}
	hasJobSecrets := slices.ContainsFunc(p.listSelectedApps(), func(app string) bool {
		return len(listJobSecrets(p, app)) > 0
	})
	if workloads.Err == nil && len(injections) == 0 && !hasJobSecrets {
		return nil, usererror.New("found no delivered hash of %s in its manifests, published entries or workloads", tenant.Name).
			Hint("run it in the tenant's repository with the pipeline's config; a tenant that was never deployed needs apply or sync")
	}
	return injections, workloads.Err
}
