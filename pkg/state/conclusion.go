package state

import (
	"slices"
)

// Conclusion is what a run has seen of a Verification.
type Conclusion struct {
	// IsShared selects Progress.Shared instead of Progress.Own.
	IsShared bool
	// Revisions is the part of Verification.Revisions that was monitored.
	Revisions ByApp[int]
	// An app that is in none of the lists is unverified. IdleApps are not meant to have pods, so no run looks again.
	PassedApps, FailedApps, IdleApps AppList
}

// Conclude returns a copy of s that records the conclusion, and whether that differs from s.
// An app that has changed again since it was monitored keeps its verification.
func (s State) Conclude(conclusion Conclusion) (State, bool) {
	isChanged := false
	for _, number := range slices.Compact(slices.Sorted(slices.Values(conclusion.Revisions.ListAll()))) {
		if recorded, isRetained := s.Revisions.Find(number); isRetained {
			concluded := conclusion.concludeRevision(recorded)
			isChanged = isChanged || concluded.Verdict != recorded.Verdict ||
				len(concluded.PassedApps) != len(recorded.PassedApps)
			s = s.ReplaceRevision(concluded)
		}
	}
	verification := &s.Progress.Own
	if conclusion.IsShared {
		verification = &s.Progress.Shared
	}
	recorded := *verification
	*verification = conclusion.applyTo(recorded)
	return s, isChanged || !verification.Equal(recorded)
}

// computeVerdict returns the verdict about apps.
func (c Conclusion) computeVerdict(apps AppList) Verdict {
	isUnverified := func(app string) bool { return !c.isFinished(app) }
	switch {
	case slices.ContainsFunc(apps, c.FailedApps.Contains):
		return VerdictFailed
	case slices.ContainsFunc(apps, isUnverified), !slices.ContainsFunc(apps, c.PassedApps.Contains):
		return VerdictUnverified
	default:
		return VerdictPassed
	}
}

func (c Conclusion) isFinished(app string) bool {
	return c.PassedApps.Contains(app) || c.IdleApps.Contains(app)
}

func (c Conclusion) concludeRevision(revision Revision) Revision {
	apps := c.Revisions.Filter(func(_ string, number int) bool { return number == revision.Number }).ListApps()
	revision.Verdict = c.computeVerdict(apps)
	if c.IsShared {
		passedApps := slices.DeleteFunc(apps, func(app string) bool { return !c.PassedApps.Contains(app) })
		revision.PassedApps = revision.PassedApps.Merge(passedApps)
	}
	return revision
}

func (c Conclusion) applyTo(recorded Verification) Verification {
	wasMonitored := func(app string) bool {
		monitored := c.Revisions.List(app)
		isUnmonitored := func(number int) bool { return !slices.Contains(monitored, number) }
		return !slices.ContainsFunc(recorded.Revisions.List(app), isUnmonitored)
	}
	remaining := recorded.Filter(func(app string) bool { return !wasMonitored(app) || !c.isFinished(app) })
	apps := remaining.ListApps()
	switch {
	case len(apps) == 0 && c.IsShared && len(recorded.Revisions) > 0:
		recorded.Verdict = VerdictPassed
		return recorded
	case len(apps) > 0 && !slices.ContainsFunc(apps, func(app string) bool { return !wasMonitored(app) }):
		remaining.Verdict = c.computeVerdict(apps)
	}
	return remaining
}

// GetVerdict returns VerdictFailed while a change that has failed is live or held, else VerdictUnverified while a run
// has left one unverified, else "".
func (s State) GetVerdict() Verdict {
	verdicts := []Verdict{s.Progress.Own.Verdict, s.Progress.Shared.Verdict}
	latestEdit, _ := s.Revisions.FindLast(func(revision Revision) bool {
		return !revision.Cause.IsReversal() && !revision.IsRotation()
	})
	switch {
	case slices.Contains(verdicts, VerdictFailed), latestEdit.Verdict == VerdictFailed && len(s.Holds) > 0:
		return VerdictFailed
	case slices.Contains(verdicts, VerdictUnverified):
		return VerdictUnverified
	default:
		return ""
	}
}
