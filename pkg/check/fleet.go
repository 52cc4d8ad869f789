package check

import (
	"github.com/tiersecret/kubectl-tiersecret/pkg/profile"
)

// MinRunSize is the number of tenants from which a run shows what is usual among them.
const MinRunSize = 5

// Scope selects tenants.
type Scope int

const (
	// ScopeRun is the tenants that the command selected, or none if they are fewer than MinRunSize.
	ScopeRun Scope = iota
	// ScopeAll is every tenant in the config, in any shard.
	ScopeAll
)

// Origin selects values.
type Origin int

const (
	// FromSources is what the sources have now.
	FromSources Origin = iota
	// FromCluster is what the apps' current Secrets have.
	FromCluster
)

// FleetQuery selects tenants' values.
type FleetQuery struct {
	Scope  Scope
	Origin Origin
}

// FleetValues answers a FleetQuery.
type FleetValues struct {
	// Index has the tenants that could be read. It is nil for FromCluster in a run that reads no cluster.
	Index *profile.Index
	// Errors says why each other tenant could not. The error of the empty name is about the list of tenants.
	Errors map[string]error
}

// Fleet reads the other tenants on demand, so that only an edit that needs them costs requests.
type Fleet interface {
	GetFleetValues(query FleetQuery) FleetValues
	// IsIncomplete reports that a result was a placeholder, and that the check will be repeated.
	IsIncomplete() bool
}

// getRunIndex returns nil unless enough of the run's tenants could be read.
func (t Tenant) getRunIndex(origin Origin) *profile.Index {
	index := t.Fleet.GetFleetValues(FleetQuery{ScopeRun, origin}).Index
	if index.CountTenants() < MinRunSize {
		return nil
	}
	return index
}
