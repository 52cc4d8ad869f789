package snapshot

import (
	"github.com/tiersecret/kubectl-tiersecret/pkg/check"
	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

// Request names the Details that a decision needs. Its lists may have duplicates.
type Request struct {
	Tiers      bool
	Versions   []source.Ref
	Histories  []source.Ref
	Secrets    []string
	Deliveries bool
	// ManifestWorkloads and AppsWithoutPods ask about all selected apps, and OptOuts about the listed ones.
	ManifestWorkloads bool
	AppsWithoutPods   bool
	OptOuts           []string
	Carried           []PastDelivery
	// Kinds are workloadstate's constants, or CustomWorkloads.
	Kinds []string
	// References are the names of Secrets.
	References     []string
	Fleet          bool
	ConfigCheckout bool
	Rules          []config.RuleFiles
	FleetValues    []check.FleetQuery
}

// Evaluate calls decide with a Reader of s. If the request is not nil, s lacked something that decide read, and the
// other results are meaningless.
func Evaluate[T any](s *Snapshot, decide func(*Reader) (T, error)) (T, *Request, error) {
	reader := &Reader{Snapshot: s}
	result, err := decide(reader)
	return result, reader.request, err
}
