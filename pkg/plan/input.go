package plan

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/resolve"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// Input is everything that a plan is computed from. It contains secret values, and is not modified.
type Input struct {
	Snapshot   *snapshot.Reader
	Operation  operation.Operation
	Resolution resolve.Resolution
}

// DesiredSecret is a Secret that an app should have. Injection is zero for an app with no config.
type DesiredSecret struct {
	App       string
	Injection naming.Injection
	Value     document.Value
	// IsLive marks a value that a workload still needs, and that must not become the app's current Secret.
	IsLive bool
}

// getSecrets is shorthand for the tenant's inventory.
func (in Input) getSecrets() snapshot.Inventory { return in.Snapshot.Secrets }

// getLatest returns the revision that the plan starts from.
func (in Input) getLatest() state.Revision { return in.Resolution.Baseline.Revisions.GetLatest() }

// selects reports whether the plan covers the app.
func (in Input) selects(app string) bool {
	only := in.Resolution.Only
	return in.Operation.Selects(app) && (only == nil || slices.Contains(only, app))
}

// isPartial reports whether the plan covers only some apps.
func (in Input) isPartial() bool { return in.Operation.Only != nil || in.Resolution.Only != nil }

// hasConfig reports whether the app is assigned a value that needs a Secret.
func (in Input) hasConfig(app string) bool { return in.Resolution.Values[app].Hash != "" }

func (in Input) isFixedName(app, name string) bool {
	return name == in.Snapshot.Tenant.Names.FormatFixedName(in.Snapshot.Tenant.Name, app)
}

// predictsRollouts reports whether requests are spent where a Secret's change does not determine if its app rolls out.
func (in Input) predictsRollouts() bool {
	isShown := in.Operation.IsPreview() && in.Operation.Kind.WritesSecrets()
	return !in.Operation.Offline && (isShown || in.Operation.MaxRollouts != nil)
}

// formatCommand returns a command line for a hint.
func (in Input) formatCommand(command string) string {
	return in.Operation.FormatCommand(command, in.Snapshot.Tenant.Name)
}
