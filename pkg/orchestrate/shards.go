package orchestrate

import (
	"context"
	"slices"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

// The roles cannot watch Secrets, so the states of other shards' tenants are polled, at an interval that doubles.
const (
	minShardPollInterval = 250 * time.Millisecond
	maxShardPollInterval = 30 * time.Second
)

// release is what the members of a wave are about to get.
type release struct {
	fingerprints map[string]bool
	versions     source.Versions
	// isConfigChange reports that no shared source has a new version, so that versions tell nothing.
	isConfigChange bool
}

// hasReached reports whether the tenant of r has concluded its wave with the release, or is not changed by it.
func (c release) hasReached(r record) bool {
	return r.isConcluded() && (r.hasReceived(c.fingerprints) || r.hasVersions(c.versions))
}

// isAwaited reports whether the tenant of r may yet get the release, or conclude.
func (c release) isAwaited(r record) bool {
	return !c.hasReached(r) || c.isConfigChange && !r.hasReceived(c.fingerprints)
}

// awaitOtherShards waits until the earlier waves' tenants of other shards have concluded, for as long as their waves can
// take. After that, one tenant of each wave is enough, so that a single invalid document does not stop the fleet.
func (w *waves) awaitOtherShards(ctx context.Context, label Progress, members []config.Tenant) error {
	fleet, err := w.request.Tenants.ListAll()
	others := slices.DeleteFunc(fleet, func(tenant config.Tenant) bool {
		return w.results[tenant.Name] != nil || tenant.Wave.Number >= label.Wave
	})
	if err != nil || len(others) == 0 {
		return err
	}
	awaited, durations := w.describeRelease(ctx, members), w.options.getDurations(members[0])
	deadline := time.Now().Add(time.Duration(label.Wave-1) * (durations.Timeout + durations.BakeTime))
	isWaveReached, totalCount := map[int]bool{}, len(others)
	for _, tenant := range w.tenants {
		isWaveReached[tenant.Wave.Number] = true
	}
	for interval := minShardPollInterval; ; interval = min(2*interval, maxShardPollInterval) {
		var remaining []config.Tenant
		for index, recorded := range w.readRecords(ctx, others) {
			tenant := others[index]
			if recorded.hasRejected(awaited.fingerprints) {
				return usererror.New("%s has rolled back the shared change, so it goes no further", tenant.Name).
					Hint("correct the keys that status shows as held in that tenant, and run the command again")
			}
			isWaveReached[tenant.Wave.Number] = isWaveReached[tenant.Wave.Number] || awaited.hasReached(recorded)
			if awaited.isAwaited(recorded) && !recorded.freeze.IsActive(time.Now()) {
				remaining = append(remaining, tenant)
			}
		}
		others = remaining
		if len(others) == 0 || time.Now().After(deadline) {
			return validateWavesReached(others, isWaveReached, label.Wave)
		}
		w.report(label.at(StageQueued, totalCount-len(others), totalCount))
		w.hasWaited = true
		if err := parallel.Sleep(ctx, interval); err != nil {
			return err
		}
	}
}

func (w *waves) describeRelease(ctx context.Context, members []config.Tenant) release {
	described := release{fingerprints: w.admitted, isConfigChange: len(w.admitted) > 0}
	for index, recorded := range w.readRecords(ctx, members) {
		versions := w.progress[members[index].Name].NewestVersions
		described.isConfigChange = described.isConfigChange && recorded.hasVersions(versions)
		for _, version := range versions {
			if !described.versions.Contains(version) {
				described.versions = append(described.versions, version)
			}
		}
	}
	return described
}

func validateWavesReached(awaited []config.Tenant, isWaveReached map[int]bool, number int) error {
	for _, tenant := range awaited {
		if wave := tenant.Wave.Number; !isWaveReached[wave] {
			return usererror.New("no tenant of wave %d has passed with the shared change, so wave %d does not start", wave, number).
				Hint("fix that wave's tenants, or run its shard, then run the command again")
		}
	}
	return nil
}
