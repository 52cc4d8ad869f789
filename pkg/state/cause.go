package state

import (
	"slices"
)

// Cause is what created a revision or a hold.
type Cause string

// The causes of a revision that follows the sources.
const (
	// CauseInitial is a tenant's first revision.
	CauseInitial Cause = "initial"
	// CauseEdit is a change of one of the tenant's own sources, and CauseShared of one that tenants share.
	CauseEdit     Cause = "edit"
	CauseShared   Cause = "shared"
	CauseRotation Cause = "rotation"
	// CauseConfig is a change of the config or of the list of apps.
	CauseConfig Cause = "config"
	// CauseUpdate is any of these. Format 2 did not tell them apart.
	CauseUpdate Cause = "update"
)

// The other causes.
const (
	// CauseImport describes Secrets that existed before the state did.
	CauseImport   Cause = "import"
	CauseRollback Cause = "rollback"
	CauseRevert   Cause = "revert"
	CauseRestore  Cause = "restore"
	// CausePin is a return to an earlier source version that a flag selected for one run.
	CausePin Cause = "pin"
)

// IsUpdate reports whether the revision follows the sources' current versions.
func (c Cause) IsUpdate() bool {
	updates := []Cause{CauseInitial, CauseEdit, CauseShared, CauseRotation, CauseConfig, CauseUpdate}
	return slices.Contains(updates, c)
}

// IsReversal reports whether the cause takes a change back, so that a rollback must not undo it.
func (c Cause) IsReversal() bool { return c == CauseRollback || c == CauseRevert || c == CausePin }

// IsExternal reports whether the run that records the revision has only found it.
func (c Cause) IsExternal() bool { return c == CauseImport || c == CauseRevert }
