package loop

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/metrics"
	"github.com/tiersecret/kubectl-tiersecret/pkg/orchestrate"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
)

// tracker has each tenant's latest outcome, for the gauges and so that only changes are reported. It never affects a
// plan.
type tracker struct {
	mutex   sync.Mutex
	records map[string]*tenantRecord
}

type tenantRecord struct {
	outcome

	// wave is the outcome of the last run in waves, which reads newer versions of the shared sources than a pass.
	wave outcome
	// passStart orders the outcomes of overlapping passes.
	passStart time.Time
	// appliedAt is the start of the last pass that left nothing to apply, and appliedSavedAt is that pass's
	// Subject.SavedAt.
	appliedAt, appliedSavedAt time.Time
	unappliedSince            time.Time
	hasEventFailure           bool
	// reportedOutcomes are those that have been reported for verifiedRevision.
	verifiedRevision int
	reportedOutcomes []orchestrate.Outcome
}

// transition is the difference between an outcome and the tenant's previous one.
type transition struct {
	hasNewError, hasRecovered, hasNewHolds, hasNewFreeze bool
	newWarnings                                          []string
}

// record stores an outcome, unless the tenant has one from a pass that started later.
func (t *tracker) record(next outcome, passStart time.Time) transition {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	record := t.ensureRecord(next.Tenant)
	if passStart.Before(record.passStart) {
		return transition{}
	}
	previous := record.outcome
	if next.isFailure() && len(next.Sources) == 0 { // the tenant could not be read
		next.Revision = max(next.Revision, previous.Revision)
		next.Holds, next.Verdict = previous.Holds, previous.Verdict
		next.Warnings, next.Freeze = previous.Warnings, previous.Freeze
	}
	record.outcome, record.passStart = next.compact(), passStart
	record.updateUnappliedSince()
	change := compareOutcomes(previous, next)
	change.hasRecovered = next.Err == nil && previous.Err != nil
	change.hasNewFreeze = !reflect.DeepEqual(next.Freeze, previous.Freeze)
	change.hasNewHolds = len(next.Holds)+len(previous.Holds) > 0 && !reflect.DeepEqual(next.Holds, previous.Holds)
	return change
}

// recordWave stores the outcome of a run in waves. Its transition has only errors and warnings.
func (t *tracker) recordWave(next outcome) transition {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	record := t.ensureRecord(next.Tenant)
	change := compareOutcomes(record.wave, next)
	record.wave = next.compact()
	change.hasNewError = change.hasNewError && compareOutcomes(record.outcome, next).hasNewError
	return change
}

// recordVerdict reports whether the result is new. A change can be verified again, or by a pass and the waves at once.
func (t *tracker) recordVerdict(result orchestrate.Result) bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	record := t.ensureRecord(result.Tenant)
	if record.verifiedRevision != result.Revision {
		record.verifiedRevision, record.reportedOutcomes = result.Revision, nil
	}
	if slices.Contains(record.reportedOutcomes, result.Outcome) {
		return false
	}
	record.reportedOutcomes = append(record.reportedOutcomes, result.Outcome)
	return true
}

func (t *tracker) ensureRecord(tenant string) *tenantRecord {
	t.records[tenant] = cmp.Or(t.records[tenant], &tenantRecord{})
	return t.records[tenant]
}

// compareOutcomes finds the new warnings and the new error. The same rejection of another version is a new error.
func compareOutcomes(previous, next outcome) transition {
	isSameError := next.Err != nil && previous.Err != nil && next.Err.Error() == previous.Err.Error() &&
		(!next.IsRejected || slices.Equal(next.Sources, previous.Sources))
	return transition{
		hasNewError: next.Err != nil && !isSameError,
		newWarnings: slices.DeleteFunc(
			slices.Clone(next.Warnings),
			func(warning string) bool { return slices.Contains(previous.Warnings, warning) },
		),
	}
}

// updateUnappliedSince keeps the time of the oldest outstanding change, so that saving another invalid version does not
// reset it.
func (r *tenantRecord) updateUnappliedSince() {
	isWaiting := r.AwaitsWave || r.IsDeferred()
	switch isOutstanding := r.IsRejected || isWaiting || !r.SavedAt.IsZero() && !r.SavedAt.Equal(r.appliedSavedAt); {
	case r.Err == nil && !isWaiting:
		r.appliedAt, r.appliedSavedAt, r.unappliedSince = r.passStart, r.SavedAt, time.Time{}
	case isOutstanding && r.unappliedSince.IsZero(): // an old version can become current again, hence the lower bound
		r.unappliedSince = cmp.Or(slices.MaxFunc([]time.Time{r.SavedAt, r.appliedAt}, time.Time.Compare), r.passStart)
	}
}

// retain forgets every tenant that is not in tenants, which are sorted by name.
func (t *tracker) retain(tenants []config.Tenant) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	maps.DeleteFunc(t.records, func(name string, _ *tenantRecord) bool {
		_, found := findTenant(tenants, name)
		return !found
	})
}

// markEventFailure returns true the first time that it is called for a tenant.
func (t *tracker) markEventFailure(tenant string) (isFirst bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	record := t.ensureRecord(tenant)
	isFirst, record.hasEventFailure = !record.hasEventFailure, true
	return isFirst
}

// hasRead reports whether the tenant's latest pass had a source at version.
func (t *tracker) hasRead(tenant, version string) bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	record := t.records[tenant]
	return record != nil &&
		slices.ContainsFunc(record.Sources, func(source plan.Source) bool { return source.Version == version })
}

func (t *tracker) listGauges() []metrics.Tenant {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	gauges := make([]metrics.Tenant, 0, len(t.records))
	for name, record := range t.records {
		gauges = append(gauges, metrics.Tenant{
			Name: name, UnappliedSince: record.unappliedSince, HoldCount: len(record.Holds), Revision: record.Revision,
			Verdict:    record.Verdict,
			IsFrozen:   record.Freeze != nil,
			IsRejected: record.IsRejected || record.AwaitsWave && record.wave.IsRejected,
			IsFailing:  record.isFailure() || record.AwaitsWave && record.wave.isFailure(),
		})
	}
	return gauges
}

// findTenant searches tenants that are sorted by name.
func findTenant(tenants []config.Tenant, name string) (config.Tenant, bool) {
	index, found := slices.BinarySearchFunc(
		tenants,
		name,
		func(tenant config.Tenant, name string) int { return cmp.Compare(tenant.Name, name) },
	)
	if !found {
		return config.Tenant{}, false
	}
	return tenants[index], true
}
