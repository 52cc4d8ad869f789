package verify

import (
	"fmt"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

const alreadyUnhealthyPrefix = "it was unhealthy before the change: "

// assignBlame completes the result of an app whose pods have failed. The verdict is failed only if the baseline offers
// no other explanation.
func assignBlame(result AppResult, app status.App, baseline state.Baseline) AppResult {
	result.Verdict = state.VerdictUnverified
	switch image := findNewImage(app, baseline.Images.List(app.App)); {
	case baseline.UnhealthyApps.Contains(app.App):
		result.Cause, result.Detail = CauseAlreadyUnhealthy, alreadyUnhealthyPrefix+result.Detail
	case baseline.NewApps.Contains(app.App):
		result.Cause, result.Detail = CauseNewImage, "it is new, so its image can be the cause: "+result.Detail
	case image != "":
		result.Cause = CauseNewImage
		result.Detail = fmt.Sprintf("its image changed too, to %q: %s", image, result.Detail)
		result.Hint = "fix or revert the image; the next run looks again"
	default:
		result.Verdict = state.VerdictFailed
	}
	return result
}

// findNewImage returns an image of the app's templates or pods that is not among provenImages, if there are any.
// A pod has the images of its template, unless a webhook has replaced them or added some.
func findNewImage(app status.App, provenImages []string) string {
	for _, workload := range app.Workloads {
		images := workload.Images
		if len(workload.Pods) > 0 {
			images = nil
		}
		for _, pod := range workload.Pods {
			images = append(images, pod.Images...)
		}
		for _, image := range images {
			if len(provenImages) > 0 && !slices.Contains(provenImages, image) {
				return image
			}
		}
	}
	return ""
}

// describeMissingProbe returns a note if a container that has the value is ready as soon as its process runs.
func describeMissingProbe(app status.App) string {
	for _, workload := range app.Workloads {
		for _, pod := range workload.Pods {
			containers := slices.DeleteFunc(slices.Clone(pod.Containers), func(container workloadstate.Container) bool {
				return container.Started.IsZero() || workload.Container != "" && container.Name != workload.Container
			})
			hasProbe := func(container workloadstate.Container) bool { return container.HasReadinessProbe }
			if len(containers) > 0 && !slices.ContainsFunc(containers, hasProbe) {
				return "without a readiness probe, a container is ready as soon as it starts"
			}
		}
	}
	return ""
}
