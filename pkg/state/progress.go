package state

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

// Verdict is what the pods have shown about a change.
type Verdict string

// The verdicts.
const (
	// VerdictPassed means that every replica, and at least one, ran the value and stayed ready.
	VerdictPassed Verdict = "passed"
	// VerdictFailed means that a pod ran the value and failed, and that nothing else explains it.
	VerdictFailed Verdict = "failed"
	// VerdictUnverified means that neither was seen.
	VerdictUnverified Verdict = "unverified"
)

// Progress is a tenant's part in verifications and waves. It lets a rerun, or another shard, continue where a run
// stopped.
type Progress struct {
	// SharedVersions are the versions of the shared sources that the tenant stays on until its wave.
	SharedVersions source.Versions `json:"sharedVersions,omitempty"`
	// WithheldKeys have a shared change that the tenant has not received, and that SharedVersions do not keep back.
	WithheldKeys ByApp[document.Key] `json:"withheldKeys,omitempty"`
	// Salt is that of ComputeSharedDigest.
	Salt string `json:"salt,omitempty"`
	// Own verifies the tenant's own changes and rollbacks, and Shared the changes of its latest wave.
	// Shared remains after it has passed, because later waves look at its apps again.
	Own    Verification `json:"own,omitzero"`
	Shared Verification `json:"shared,omitzero"`
}

// ComputeSharedDigest returns the form in which the tenant's state has the fingerprint of a shared change.
func (p Progress) ComputeSharedDigest(fingerprint string) string {
	mac := hmac.New(sha256.New, []byte(p.Salt))
	mac.Write([]byte(fingerprint))
	return hex.EncodeToString(mac.Sum(nil))[:digestLength]
}

// DiscardVerifications returns the progress without what refers to revisions.
func (p Progress) DiscardVerifications() Progress {
	p.Own, p.Shared = Verification{}, Verification{}
	return p
}

// Verification is what a run needs to verify delivered changes.
type Verification struct {
	// Revisions has, for each app to verify, the revisions that changed it since it was last seen to be healthy.
	Revisions ByApp[int] `json:"revisions,omitempty"`
	// Verdict is empty until a run has concluded.
	Verdict Verdict `json:"verdict,omitempty"`

	Baseline
}

// Baseline describes the apps before a change. It tells whether the change can have caused a failure.
type Baseline struct {
	// UnhealthyApps were failing or had no workload. NewApps had neither a value nor a workload.
	UnhealthyApps AppList `json:"unhealthyApps,omitempty"`
	NewApps       AppList `json:"newApps,omitempty"`
	// Images are those that the apps ran. An app has none if they are unknown.
	Images ByApp[string] `json:"images,omitempty"`
	// FailingChecks are the names of the health checks that failed, or whose result was unknown.
	FailingChecks ByApp[string] `json:"failingChecks,omitempty"`
}

// ListApps returns the apps to verify.
func (v Verification) ListApps() AppList { return v.Revisions.ListApps() }

// IsPending reports whether an app has yet to pass.
func (v Verification) IsPending() bool { return len(v.Revisions) > 0 && v.Verdict != VerdictPassed }

// Filter returns the verification of the apps that keep accepts. It is zero if there are none.
func (v Verification) Filter(keep func(app string) bool) Verification {
	v.Revisions = v.Revisions.Filter(func(app string, _ int) bool { return keep(app) })
	if len(v.Revisions) == 0 {
		return Verification{}
	}
	apps := v.ListApps()
	isRemoved := func(app string) bool { return !apps.Contains(app) }
	v.UnhealthyApps = slices.DeleteFunc(slices.Clone(v.UnhealthyApps), isRemoved)
	v.NewApps = slices.DeleteFunc(slices.Clone(v.NewApps), isRemoved)
	v.Images = v.Images.Filter(func(app, _ string) bool { return apps.Contains(app) })
	v.FailingChecks = v.FailingChecks.Filter(func(app, _ string) bool { return apps.Contains(app) })
	return v
}

// Merge returns a verification, without a verdict, that has everything of both.
func (v Verification) Merge(other Verification) Verification {
	return Verification{
		Revisions:     v.Revisions.Merge(other.Revisions),
		UnhealthyApps: v.UnhealthyApps.Merge(other.UnhealthyApps),
		NewApps:       v.NewApps.Merge(other.NewApps),
		Images:        v.Images.Merge(other.Images),
		FailingChecks: v.FailingChecks.Merge(other.FailingChecks),
	}
}

// Equal reports whether both record the same.
func (v Verification) Equal(other Verification) bool {
	return v.Verdict == other.Verdict && v.Revisions.Equal(other.Revisions) && v.Images.Equal(other.Images) &&
		slices.Equal(v.UnhealthyApps, other.UnhealthyApps) && slices.Equal(v.NewApps, other.NewApps) &&
		v.FailingChecks.Equal(other.FailingChecks)
}
