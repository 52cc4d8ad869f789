package resolve

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// findRecordedVersion returns the version of the tier's source that the tenant has been given.
func findRecordedVersion(p *pass, tier snapshot.Tier) (source.Version, bool) {
	baseline := p.result.Baseline
	anyVersion := source.Version{Source: tier.Version.Source, Path: tier.Version.Path}
	records := []source.Versions{baseline.Progress.SharedVersions, baseline.Holds.ListVersions(), p.getLatest().Sources}
	if tier.Config.Rotates {
		records = []source.Versions{p.getLatest().Sources}
	}
	for _, versions := range records {
		if version, isRecorded := versions.Find(anyVersion); isRecorded {
			return version, true
		}
	}
	return source.Version{}, false
}

// mustStayBehind reports whether a tenant must not have the newest versions of the shared sources, at which p resolved it.
func mustStayBehind(p *pass) bool {
	isInWave := p.operation.Admission.Stage == operation.StageShared
	switch {
	case !hasWaves(p) || p.result.Tiers == nil:
		return false
	case p.result.Findings.Err() != nil: // if a shared version is the cause, it must not stop the tenant's own edits
		return !isInWave
	case !p.snapshot.State.IsValid:
		return !isInWave || len(p.result.SharedChanges) > 0
	default:
		return len(p.result.WithheldKeys) > 0 && !p.result.IsAdmitted
	}
}

// stayBehind resolves the tenant at the recorded versions of the shared sources. newest is its result at the newest ones.
func stayBehind(p *pass, newest Resolution) error {
	p.operation.Admission.Fingerprints = map[string]bool{}
	tiers := slices.Clone(newest.Tiers)
	var warnings []string
	for index, tier := range tiers {
		earlier, err := selectRecordedTier(p, tier)
		if err != nil {
			return err
		}
		if earlier.Version.ID != tier.Version.ID {
			tiers[index] = earlier
			warnings = append(warnings, fmt.Sprintf("%s stays at version %s: its newer version %s", tier.Config.Ref,
				source.ShortenVersion(earlier.Version.ID), source.ShortenVersion(tier.Version.ID)))
		}
	}
	err := followTiers(p, tiers)
	if len(p.result.WithheldKeys) > 0 {
		warnings = append(warnings, "the shared change of "+formatKeys(p.result.WithheldKeys.ListAll()))
	}
	p.result.Staging = newest.Staging
	p.result.AwaitsWave = p.result.AwaitsWave || len(warnings) > 0
	isLeftToThisRun := p.operation.Admission.Stage != operation.StageNone &&
		slices.ContainsFunc(newest.SharedChanges, SharedChange.IsPendingEdit)
	if !isLeftToThisRun {
		for _, warning := range warnings {
			p.warn("%s goes out only in waves, by apply --all or sync --all, and not once it is rolled back", warning)
		}
	}
	keepRecordedVersions(p)
	return err
}

// selectRecordedTier returns tier itself if its recorded version cannot be read again, like that of a file or of a
// re-created source. Its changed keys are then withheld one by one.
func selectRecordedTier(p *pass, tier snapshot.Tier) (snapshot.Tier, error) {
	if !isStaged(p, tier) || !tier.HasVersions() {
		return tier, nil
	}
	recorded, isRecorded := findRecordedVersion(p, tier)
	if !isRecorded && !p.snapshot.State.IsValid {
		var err error
		if recorded, isRecorded, err = findInitialVersion(p, tier); err != nil {
			return tier, err
		}
	}
	if !isRecorded || recorded.ID == "" {
		return tier, nil
	}
	earlier := p.snapshot.GetVersion(tier, recorded.ID)
	isReplaced := earlier.Err == nil && earlier.Exists() && !earlier.Version.IsSameRelease(recorded)
	if isReplaced || errors.Is(earlier.Err, source.ErrVersionNotFound) {
		return tier, nil
	}
	return earlier, earlier.Err
}

// keepRecordedVersions makes a version whose keys are withheld not count as received.
func keepRecordedVersions(p *pass) {
	if len(p.result.WithheldKeys) == 0 {
		return
	}
	for index, version := range p.result.SharedVersions {
		if recorded, isRecorded := p.result.Baseline.Progress.SharedVersions.Find(version); isRecorded {
			p.result.SharedVersions[index] = recorded
		}
	}
}

// findInitialVersion returns the version that a new tenant starts on: that of the last wave or, if a tenant has rolled
// that back, the one before. It returns false if no tenant has a record.
func findInitialVersion(p *pass, tier snapshot.Tier) (source.Version, bool, error) {
	fleet, name := p.snapshot.GetFleet(), tier.Version.GetName()
	var holds state.Holds
	for _, member := range fleet.Members {
		holds = append(holds, member.Holds...)
	}
	for _, member := range fleet.Members {
		recorded, isRecorded := slices.Concat(member.Holds.ListVersions(), member.Progress.SharedVersions).FindByName(name)
		if hold, isRejected := holds.FindRejecting(recorded); isRejected {
			recorded, isRecorded = hold.EarlierVersions.FindByName(name)
		}
		if isRecorded && !member.Progress.Shared.IsPending() {
			return recorded, true, nil
		}
	}
	if fleet.Err != nil && p.operation.Admission.Stage != operation.StageShared {
		const format = "%s is new, and the version of %s that the other tenants run is unknown: %w"
		return source.Version{}, false, usererror.New(format, p.snapshot.Tenant.Name, tier.Config.Ref, fleet.Err).
			Hint("run its first delivery with a role that can read the other tenants' state Secrets")
	}
	return source.Version{}, false, nil
}
