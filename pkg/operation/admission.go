package operation

// Stage is the step of a run in waves that an operation belongs to. It matters only for a tenant with waves.
type Stage int

const (
	// StageNone is a run without waves. It delivers the tenant's own changes, and every rotation.
	StageNone Stage = iota
	// StageOwn delivers only the tenant's own changes, and finds the shared ones.
	StageOwn
	// StageRotations also delivers the rotations of shared sources.
	StageRotations
	// StageShared also delivers the admitted shared changes.
	StageShared
)

// Admission says which of the changes that tenants share may reach a tenant.
type Admission struct {
	Stage Stage
	// Fingerprints limits StageShared to these changes. It is nil for no limit.
	Fingerprints map[string]bool
}

// AdmitsRotations reports whether the rotations of shared sources are delivered.
func (a Admission) AdmitsRotations() bool { return a.Stage != StageOwn }

// Admits reports whether the shared change with the fingerprint is delivered.
func (a Admission) Admits(fingerprint string) bool {
	return a.Stage == StageShared && (a.Fingerprints == nil || a.Fingerprints[fingerprint])
}
