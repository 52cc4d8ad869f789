package inspect

import (
	"cmp"
	"context"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

// appPod is a pod that reads an app's Secret. hash is empty if it is unknown.
type appPod struct {
	hash      string
	isServing bool
}

// listAppPods returns each app's pods that have not finished.
func (i *Inspector) listAppPods(ctx context.Context, s *snapshot.Snapshot) (map[string][]appPod, error) {
	client, err := i.Observer.Clusters.GetClient(s.Tenant.Context)
	if err != nil {
		return nil, err
	}
	objects, err := client.ListObjects(ctx, s.Tenant.Namespace, workloadstate.KindPod)
	secretIndex, pods := status.NewSecretIndex(s.Tenant.Name, s.Tenant.Names, s.Apps), map[string][]appPod{}
	for _, pod := range objects {
		app, variable := secretIndex.FindApp(pod.Template)
		if app == "" || pod.Inactive {
			continue
		}
		hash := cmp.Or(
			pod.Annotations[s.Tenant.Names.Annotation],
			findRecordedHash(s.State.Revisions, app, variable.Secret),
		)
		pods[app] = append(pods[app], appPod{hash: hash, isServing: pod.Ready && !pod.Terminating})
	}
	return pods, err
}

// findRecordedHash returns the hash that an immutable Secret is named after, or "". A chart may lack the annotation.
func findRecordedHash(revisions state.Revisions, app, secretName string) string {
	revision, _ := revisions.FindLast(func(revision state.Revision) bool {
		injection := revision.Apps[app]
		return injection.Secret == secretName && naming.HasHashSuffix(secretName, injection.Hash)
	})
	return revision.Apps[app].Hash
}
