package inspect

import (
	"context"
	"maps"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/desired"
	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/observe"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

// KeyStatus counts an app's pods by their value at one key.
type KeyStatus struct {
	App              string `json:"app"`
	PodCount         int    `json:"pods"`
	OutdatedPodCount int    `json:"outdatedPods"`
	// UnknownPodCount pods have no hash, or one whose value was not found.
	UnknownPodCount int `json:"unknownPods"`
}

// IsOutdated reports whether any pod may have an outdated value.
func (s KeyStatus) IsOutdated() bool { return s.OutdatedPodCount+s.UnknownPodCount > 0 }

// CompareKey compares the value that each pod was started with to the sources' newest versions, at and below key.
// Holds and waves do not apply: a tenant that they keep on an earlier version is outdated.
func (i *Inspector) CompareKey(ctx context.Context, tenants []config.Tenant, policy plan.Policy, key string) ([]Result, error) {
	policy.Inspect = true
	results, err := i.inspectAll(ctx, "observed", tenants, policy, func(request observe.Request, result *Result) error {
		snapshot, err := i.Observer.Load(ctx, request)
		if result.copySnapshot(snapshot); err != nil {
			return err
		}
		result.Details.Key, err = i.compareTenantKey(ctx, request, snapshot, key)
		return err
	})
	if err == nil && !slices.ContainsFunc(results, func(result Result) bool { return result.Err != nil || len(result.Details.Key) > 0 }) {
		err = usererror.New("no app has the key %q", key).Hint("explain lists an app's keys")
	}
	return results, err
}

func (i *Inspector) compareTenantKey(ctx context.Context, request observe.Request, snapshot *observe.Snapshot, key string) ([]KeyStatus, error) {
	newest, findings := snapshot.BuildStack(snapshot.CurrentTiers, request.Tenant.GroupedApps).Resolve()
	if err := findings.Err(); err != nil {
		return nil, err
	}
	client, err := i.Observer.Clusters.GetClient(request.Tenant.Context)
	if err != nil {
		return nil, err
	}
	pods, err := listAppPods(ctx, client, request.Tenant, snapshot.Input.Desired.Apps)
	if err != nil {
		return nil, err
	}
	values, err := findPodValues(ctx, client, request, snapshot, pods, newest)
	var statuses []KeyStatus
	for _, app := range snapshot.Input.Desired.Apps {
		counts := KeyStatus{App: app}
		hasKey, _ := document.CompareKey(newest[app].Payload, payload.Payload{}, key)
		podCounts := map[string]int{}
		for _, pod := range pods[app] {
			podCounts[pod.hash]++
		}
		for hash, podCount := range podCounts {
			value, isKnown := values[hash]
			isPresent, isEqual := document.CompareKey(value, newest[app].Payload, key)
			if counts.PodCount, hasKey = counts.PodCount+podCount, hasKey || isPresent; !isKnown {
				counts.UnknownPodCount += podCount
			} else if !isEqual {
				counts.OutdatedPodCount += podCount
			}
		}
		if hasKey && request.Policy.Selects(app) {
			statuses = append(statuses, counts)
		}
	}
	return statuses, err
}

// appPod is a pod that reads an app's Secret. hash is empty if it has no annotation.
type appPod struct {
	secretName, hash string
	isServing        bool
}

// listAppPods returns each app's pods that have not finished.
func listAppPods(ctx context.Context, client *cluster.Client, tenant config.Tenant, apps []string) (map[string][]appPod, error) {
	objects, err := client.ListObjects(ctx, tenant.Namespace, workloadstate.KindPod)
	secretIndex, pods := status.NewSecretIndex(tenant.Name, tenant.Names, apps), map[string][]appPod{}
	for _, pod := range objects {
		if app, variable := secretIndex.FindApp(pod.Template); app != "" && !pod.Inactive {
			pods[app] = append(pods[app], appPod{secretName: variable.Secret, hash: pod.Annotations[tenant.Names.Annotation], isServing: pod.Ready && !pod.Terminating})
		}
	}
	return pods, err
}

// findPodValues returns values by hash: from newest, else from the pods' Secrets, else from the sources' earlier versions.
func findPodValues(
	ctx context.Context, client *cluster.Client, request observe.Request, snapshot *observe.Snapshot, pods map[string][]appPod, newest map[string]document.Value,
) (map[string]payload.Payload, error) {
	values := map[string]payload.Payload{}
	for _, value := range newest {
		if value.Hash != "" {
			values[value.Hash] = value.Payload
		}
	}
	_, secretNames := listUnknownValues(pods, values)
	secrets, err := client.GetSecrets(ctx, request.Tenant.Namespace, slices.Collect(maps.Keys(secretNames)), request.Tenant.Names.Key)
	for _, observed := range secrets {
		if !observed.Value.IsEmpty() {
			values[observed.Hash] = observed.Value
		}
	}
	hashes, _ := listUnknownValues(pods, values)
	if err != nil || len(hashes) == 0 {
		return values, err
	}
	recorded, err := client.GetState(ctx, request.Tenant.Namespace, request.Tenant.Name)
	if err != nil {
		return values, err
	}
	found, err := request.Loader.FindValues(ctx, desired.Search{Tiers: snapshot.CurrentTiers, Stack: snapshot.BuildStack(nil, nil), Hashes: hashes, Revisions: recorded.Revisions})
	maps.Copy(values, found.Values)
	return values, err
}

// listUnknownValues returns each app's hashes that values lacks, and the names of the Secrets from which its pods read them.
func listUnknownValues(pods map[string][]appPod, values map[string]payload.Payload) (hashes map[string][]string, secretNames map[string]bool) {
	hashes, secretNames = map[string][]string{}, map[string]bool{}
	for app, appPods := range pods {
		for _, pod := range appPods {
			if _, isKnown := values[pod.hash]; !isKnown && pod.hash != "" && !slices.Contains(hashes[app], pod.hash) {
				hashes[app], secretNames[pod.secretName] = append(hashes[app], pod.hash), true
			}
		}
	}
	return hashes, secretNames
}
