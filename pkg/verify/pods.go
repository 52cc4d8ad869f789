package verify

import (
	"fmt"

	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

// podHistory compares the pods that have an app's value from one observation to the next. It is a value.
type podHistory struct {
	pods map[string]podRecord
	// isDisrupted reports that, since the previous observation, a container restarted or a pod ceased to be ready.
	isDisrupted bool
	// repeatedRestart describes a pod that has restarted twice since it was first seen, or is "". Its restarts can be too
	// far apart for a crash loop.
	repeatedRestart string
}

type podRecord struct {
	isReady                           bool
	firstRestartCounts, restartCounts map[string]int
}

func (h podHistory) advance(app status.App) podHistory {
	next := podHistory{pods: map[string]podRecord{}}
	if !app.IsDeployed() {
		return next
	}
	for _, workload := range app.Workloads {
		for _, pod := range workload.Pods {
			next.addPod(pod, h.pods)
		}
	}
	return next
}

func (h *podHistory) addPod(pod workloadstate.Object, previousPods map[string]podRecord) {
	record := podRecord{isReady: pod.Ready, restartCounts: map[string]int{}}
	for _, container := range pod.Containers {
		record.restartCounts[container.Name] = container.RestartCount
	}
	previous, wasSeen := previousPods[pod.Name]
	if !wasSeen {
		previous = podRecord{firstRestartCounts: record.restartCounts, restartCounts: record.restartCounts}
	}
	record.firstRestartCounts = previous.firstRestartCounts
	h.pods[pod.Name] = record
	h.isDisrupted = h.isDisrupted || previous.isReady && !pod.Ready
	for _, container := range pod.Containers {
		h.isDisrupted = h.isDisrupted || container.RestartCount > previous.restartCounts[container.Name]
		count := container.RestartCount - record.firstRestartCounts[container.Name]
		if count >= workloadstate.MinLoopRestartCount {
			h.repeatedRestart = fmt.Sprintf("%s has restarted %d times%s", pod.Ref, count, container.DescribeCrash())
		}
	}
}
