package argocd

import (
	"context"
	"errors"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

// readJobPins returns, by app, the Secrets that the existing Jobs use. The plugin cannot read them, and must render
// those Jobs as they are. If RBAC does not allow listing Jobs, the published pins remain.
func (o *observation) readJobPins(
	ctx context.Context,
	request delivery.Request,
	changes []plan.DeliveryChange,
) (map[string]naming.JobPins, error) {
	isPublication := func(change plan.DeliveryChange) bool { return change.Action == plan.EntryPublish }
	if request.Operation.Mode != operation.ModeApply || !slices.ContainsFunc(changes, isPublication) {
		return nil, nil
	}
	jobs, err := o.listObjects(ctx, o.tenant.Namespace, workloadstate.KindJob)
	isForbidden, pinsByApp := errors.Is(err, cluster.ErrForbidden), map[string]naming.JobPins{}
	if err != nil && !isForbidden {
		return nil, err
	}
	for _, spec := range request.Specs {
		entry := o.configMap.Apps[spec.App]
		pinsByApp[spec.App] = entry.JobPins
		if !isForbidden {
			pinsByApp[spec.App] = pinJobs(jobs, spec, entry.Projection, entry.JobPins)
		}
	}
	return pinsByApp, nil
}

// pinJobs gives a Job the projection of its earlier pin, or else the published one, which it was rendered with.
func pinJobs(
	jobs []workloadstate.Object,
	spec naming.InjectionSpec,
	published naming.Projection,
	earlier naming.JobPins,
) naming.JobPins {
	pins := naming.JobPins{}
	for _, job := range jobs {
		index := slices.IndexFunc(job.Secrets, spec.Owns)
		switch {
		case index < 0, job.Owner != workloadstate.Ref{}: // a CronJob's Jobs are not rendered
		case earlier[job.Name].Secret == job.Secrets[index]:
			pins[job.Name] = earlier[job.Name]
		default:
			pins[job.Name] = naming.JobPin{Secret: job.Secrets[index], Projection: published}
		}
	}
	return pins
}
