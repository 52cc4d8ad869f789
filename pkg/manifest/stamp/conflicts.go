package stamp

import (
	"errors"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
)

// CheckConflicts returns the errors of requests that match workload.ErrConflict. It runs no build, so it
// omits an app whose workloads only a build shows reliably, and one whose files cannot be read.
func (p *Planner) CheckConflicts(requests []appdir.Request) error {
	var errs []error
	for _, plan := range p.readApps(requests, (*appPlan).planWithoutBuild) {
		if errors.Is(plan.err, workload.ErrConflict) {
			errs = append(errs, plan.err)
		}
	}
	return errors.Join(errs...)
}

func (p *appPlan) planWithoutBuild() (err error) {
	isFullyScanned := p.scan != nil && p.scan.incompleteErr == nil
	hostHasPatches := p.patch.host != nil && p.patch.host.HasPatches()
	if isFullyScanned && !p.scan.hasPatches() && !hostHasPatches {
		_, err = workload.Plan(p.scan.inventory, p.request)
	}
	return err
}
