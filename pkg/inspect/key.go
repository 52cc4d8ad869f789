package inspect

import (
	"context"
	"maps"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/observe"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/pipeline"
	"github.com/tiersecret/kubectl-tiersecret/pkg/resolve"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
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
func (i *Inspector) CompareKey(
	ctx context.Context,
	tenants []config.Tenant,
	op operation.Operation,
	key string,
) ([]Result, error) {
	results, err := i.inspectAll(ctx, "observed", tenants, op, func(request observe.Request, result *Result) error {
		run, err := i.start(ctx, request, result)
		if err != nil {
			return err
		}
		result.Details.Key, err = i.compareTenantKey(ctx, run, key)
		result.Details.LacksKey = err == nil && len(result.Details.Key) == 0
		return err
	})
	if err == nil &&
		!slices.ContainsFunc(
			results,
			func(result Result) bool { return result.Err != nil || len(result.Details.Key) > 0 },
		) {
		err = usererror.New("no app has the key %q", key).Hint("explain lists an app's keys")
	}
	return results, err
}

func (i *Inspector) compareTenantKey(ctx context.Context, run *pipeline.Run, key string) ([]KeyStatus, error) {
	request, apps := run.Connection.Request, run.Snapshot.Apps
	newest, findings := run.Snapshot.BuildStack(run.Snapshot.Details.Tiers, request.Operation).Resolve()
	if err := findings.Err(); err != nil {
		return nil, err
	}
	pods, err := i.listAppPods(ctx, run.Snapshot)
	if err != nil {
		return nil, err
	}
	values, err := findPodValues(ctx, run, pods, newest)
	var statuses []KeyStatus
	for _, app := range apps {
		counts := KeyStatus{App: app}
		hasKey, _ := document.CompareKey(newest[app].Payload, payload.Payload{}, key)
		podCounts := map[string]int{}
		for _, pod := range pods[app] {
			podCounts[pod.hash]++
		}
		for hash, podCount := range podCounts {
			value, isKnown := values[hash]
			isPresent, isEqual := document.CompareKey(value.Payload, newest[app].Payload, key)
			counts.PodCount += podCount
			hasKey = hasKey || isPresent
			if !isKnown {
				counts.UnknownPodCount += podCount
			} else if !isEqual {
				counts.OutdatedPodCount += podCount
			}
		}
		if hasKey && request.Operation.Selects(app) {
			statuses = append(statuses, counts)
		}
	}
	return statuses, err
}

// findPodValues returns values by hash: from newest, else from the Secrets, else from the sources' earlier versions.
func findPodValues(
	ctx context.Context,
	run *pipeline.Run,
	pods map[string][]appPod,
	newest map[string]document.Value,
) (map[string]document.Value, error) {
	values := map[string]document.Value{}
	for _, value := range newest {
		values[value.Hash] = value
	}
	hashes := map[string][]string{}
	for app, appPods := range pods {
		for _, pod := range appPods {
			if _, isKnown := values[pod.hash]; !isKnown && pod.hash != "" {
				hashes[app] = append(hashes[app], pod.hash)
			}
		}
	}
	resolver := resolve.New(run.Connection.Operation)
	found, err := pipeline.Evaluate(ctx, run, func(reader *snapshot.Reader) (map[string]document.Value, error) {
		return resolver.FindValues(reader, hashes)
	})
	maps.Copy(values, found)
	delete(values, "") // a pod without a hash has an unknown value
	return values, err
}
