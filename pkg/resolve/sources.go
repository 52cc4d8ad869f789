package resolve

import (
	"cmp"
	"errors"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

// resolveSources gives each app the sources' value, except at its held keys. A tenant whose wave has not come is resolved
// again, at the versions of the shared sources that it has.
func (r *Resolver) resolveSources(reader *snapshot.Reader) (Resolution, error) {
	newest := r.newPass(reader)
	tiers, err := selectTiers(newest)
	if err != nil {
		return newest.result, err
	}
	err = followTiers(newest, tiers)
	if reader.IsIncomplete() || !mustStayBehind(newest) {
		return newest.result, err
	}
	behind := r.newPass(reader)
	err = stayBehind(behind, newest.result)
	return behind.result, err
}

func followTiers(p *pass, tiers snapshot.Tiers) error {
	err := tiers.Err()
	if err != nil || p.snapshot.IsIncomplete() {
		return err
	}
	desired, result := p.values.evaluate(tiers), &p.result
	result.Tiers, result.Findings, result.Config = tiers, desired.findings, buildConfig(p.snapshot.Snapshot, tiers)
	result.SharedVersions = listSharedVersions(p, tiers)
	result.NewestVersions = result.SharedVersions
	result.AwaitsWave = hasWaves(p) && result.Baseline.Progress.Shared.IsPending()
	for _, finding := range desired.findings.FilterBySeverity(document.Warning) {
		p.warn("%s", finding)
	}
	if err = desired.findings.Err(); err == nil {
		err = deliverEdits(p, desired)
	}
	isTolerated := desired.findings.Err() != nil || errors.Is(err, errValueNotFound)
	if p.operation.Kind == operation.Inspect && isTolerated { // the rest of the chain still matters during an incident
		if errors.Is(err, errValueNotFound) {
			p.warn("%v", err)
		}
		result.Values = listCurrentHashes(p)
		return nil
	}
	return err
}

// listCurrentHashes returns values without content: each has the hash of the app's Secret, else the recorded one.
func listCurrentHashes(p *pass) map[string]document.Value {
	values := map[string]document.Value{}
	for _, app := range p.snapshot.Apps {
		hash := p.getLatest().Apps[app].Hash
		if current := p.snapshot.Secrets.GetCurrent(app); current != nil {
			hash = cmp.Or(current.Hash, hash)
		}
		values[app] = document.Value{Hash: hash}
	}
	return values
}

func deliverEdits(p *pass, desired *evaluation) error {
	if err := prepareHolds(p, desired); err != nil || p.snapshot.IsIncomplete() {
		return err
	}
	next, err := applyHolds(p, desired)
	if err != nil || p.snapshot.IsIncomplete() {
		return err
	}
	result := &p.result
	result.Revision = describeTiers(p, desired.tiers)
	if err := stageSharedChanges(p, desired, next); err != nil || p.snapshot.IsIncomplete() {
		return err
	}
	if p.operation.Versions.Saved != nil {
		renewSavedRotations(p, next)
	}
	clearUnusedValues(p, next)
	result.DeliversEdits = true
	result.Values = next.values
	result.Revision.RotatingKeys = next.groupRotatingKeys(p)
	if p.operation.Kind.WritesSecrets() {
		result.Revision.Changes = describeChanges(p, next, newAttributor(p, desired).findSource)
		markSharedChanges(p)
	}
	if p.operation.Kind.WritesSecrets() && result.Revision.Cause.IsUpdate() {
		result.Revision.Cause = classifyRevision(p, desired.tiers)
	}
	if p.operation.Kind == operation.Heal {
		return selectCrashingApps(p)
	}
	return nil
}

// prepareHolds brings the holds up to date with what happened outside of the record.
func prepareHolds(p *pass, desired *evaluation) error {
	if isImported(p) {
		completeImport(p, desired)
		p.result.Holds = slices.Concat(p.result.Holds, inferLostHold(p, desired))
	}
	if err := determineHeldKeys(p, desired.tiers); err != nil {
		return err
	}
	// An idle apply parses no manifest: a revert that needs no new Secret can wait for a run that changes something.
	latest := p.getLatest()
	mayChangeValue := len(latest.RotatingKeys) > 0 || slices.ContainsFunc(p.snapshot.Apps, func(app string) bool {
		return desired.values[app].Hash != latest.Apps[app].Hash
	})
	isConsidered := mayChangeValue || p.snapshot.EditsManifests || p.operation.IsPreview()
	if !isConsidered || p.operation.Kind == operation.Render {
		return nil
	}
	return holdReverts(p)
}

// describeTiers returns the revision of values that come from tiers.
func describeTiers(p *pass, tiers snapshot.Tiers) state.Revision {
	revision := state.Revision{
		Parent:   p.getLatest().Number,
		Cause:    state.CauseUpdate,
		Sources:  tiers.ListVersions(),
		IsPinned: isPinned(tiers),
		Formats:  p.snapshot.Tenant.Formats,
	}
	for _, tier := range tiers {
		if tier.Document != nil && tier.Document.HasCommonKeys() {
			revision.SourcesWithCommonKeys = append(revision.SourcesWithCommonKeys, tier.Version.GetName())
		}
		suggestion := ""
		if isPinnedBack(p.getRevisions(), tier) {
			revision.Cause = state.CausePin
			suggestion = "; run rollback now to keep these values"
		}
		if tier.Config.PinnedForRun && p.operation.Kind.WritesSecrets() && p.operation.Mode == operation.ModeApply {
			p.warn(
				"%s is pinned for this run only: the next plain run will return to its current version%s",
				tier.Config.Ref,
				suggestion,
			)
		}
	}
	return revision
}

// clearUnusedValues gives no config to the apps in excludeApps, and to those whose workloads all opt out.
// To keep an idle apply from reading manifests, an app whose Secret is current is checked only by a run that prunes.
func clearUnusedValues(p *pass, next assignment) {
	for _, app := range p.snapshot.Apps {
		hash, current := next.values[app].Hash, p.snapshot.Secrets.GetCurrent(app)
		isChecked := hash != "" && (p.operation.Kind.Prunes() || current == nil || current.Hash != hash)
		if slices.Contains(p.snapshot.Tenant.Layout.ExcludedApps, app) || isChecked && p.snapshot.IsOptedOut(app) {
			next.values[app], next.rotating[app] = document.Value{}, nil
			delete(p.result.ReviewedHashes, app)
		}
	}
}

// selectCrashingApps limits the resolution to the apps that have a container in a crash loop.
func selectCrashingApps(p *pass) error {
	if !slices.ContainsFunc(p.result.Tiers, snapshot.Tier.HasVersions) {
		return usererror.New("--only-crashing needs to know when the source was saved, which a file does not record").
			Hint("use an aws-sm:// or aws-ssm:// source, or apply with --only APP")
	}
	pods, tenant := p.snapshot.ListObjects(workloadstate.KindPod), p.snapshot.Tenant
	secretIndex := status.NewSecretIndex(tenant.Name, tenant.Names, p.snapshot.Apps)
	crashing := []string{}
	for _, pod := range pods.Objects {
		app, _ := secretIndex.FindApp(pod.Template)
		isCrashing := pod.IsCrashLooping(p.snapshot.Now) && !pod.Terminating
		if isCrashing && p.result.Values[app].Hash != "" && p.operation.Selects(app) {
			crashing = append(crashing, app)
		}
	}
	slices.Sort(crashing)
	p.result.Only = slices.Compact(crashing)
	return pods.Err
}
