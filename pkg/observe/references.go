package observe

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
)

// SessionJob is a job with the session that its plan came from.
type SessionJob struct {
	Session delivery.Session
	Job     delivery.Job
}

// ListReferences finds the users of the Secrets, in the deliveries and in the cluster. Any failed read is an error,
// except that warn is told about the optional kinds that RBAC does not allow listing.
func (o *Observer) ListReferences(
	ctx context.Context,
	tenant config.Tenant,
	jobs []SessionJob,
	secretNames []string,
	warn func(string),
) (snapshot.References, error) {
	client, err := o.Clusters.GetClient(tenant.Context)
	if err != nil {
		return nil, err
	}
	return listReferences(ctx, client, tenant, jobs, secretNames, warn)
}

func listReferences(
	ctx context.Context,
	client *cluster.Client,
	tenant config.Tenant,
	jobs []SessionJob,
	secretNames []string,
	warn func(string),
) (snapshot.References, error) {
	references := snapshot.References{}
	for _, job := range slices.Backward(jobs) {
		users, err := job.Session.ListReferences(ctx, job.Job, secretNames)
		if err != nil {
			return nil, err
		}
		for name, user := range users {
			references[name] = snapshot.Reference{User: user}
		}
	}
	unreferenced := slices.DeleteFunc(
		slices.Clone(secretNames),
		func(name string) bool { return references[name].User != "" },
	)
	inCluster, err := client.FindSecretReferences(ctx, tenant.Namespace, unreferenced)
	if err != nil {
		return nil, err
	}
	for name, user := range inCluster.Retained {
		references[name] = snapshot.Reference{User: user, Retained: true}
	}
	for name, user := range inCluster.Active {
		references[name] = snapshot.Reference{User: user}
	}
	if kinds := inCluster.ForbiddenKinds; len(kinds) > 0 {
		warn(
			fmt.Sprintf(
				"RBAC does not allow listing %s in namespace %s, so a Secret that only they reference counts as unused",
				strings.Join(kinds, ", "),
				tenant.Namespace,
			),
		)
	}
	return references, nil
}
