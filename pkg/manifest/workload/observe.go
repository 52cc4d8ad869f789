package workload

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// ReadInjection returns the Secret name and the hash of the first workload that is injected with
// one of the app's own Secrets, or the zero value if none does. A Job has no hash, so any other workload takes
// precedence.
func (r Request) ReadInjection(inventory Inventory) naming.Injection {
	var injection naming.Injection
	for _, w := range filter(r.listWorkloads(inventory), func(w Workload) bool { return !w.isOptedOut() }) {
		existing := r.findInjection(w)
		for _, container := range w.listAllContainers() {
			if name := existing.findSecretName(container); r.Owns(name) {
				injection.Secret = name
				if hashes := r.listHashes(w); len(hashes) > 0 {
					return naming.Injection{Secret: injection.Secret, Hash: hashes[0].Text()}
				}
			}
		}
	}
	return injection
}

// IsOptedOut reports whether the app has workloads, all of which opt out, and none of which references its Secret.
func (r Request) IsOptedOut(inventory Inventory) bool {
	workloads := r.listWorkloads(inventory)
	isOwn := func(w Workload) bool { return !r.Selector.SharesManifests || r.isMainByName(w) }
	return slices.ContainsFunc(workloads, isOwn) &&
		!slices.ContainsFunc(workloads, func(w Workload) bool {
			return isOwn(w) && !w.isOptedOut() || len(r.listReferences(w)) > 0
		})
}

// ListTargets returns the workloads that receive the variable if the app has config.
func (r Request) ListTargets(inventory Inventory) ([]Workload, error) {
	return r.selectTargets(r.listWorkloads(inventory))
}

// IsDefaultTarget reports whether target was selected only because it is the sole workload.
func (r Request) IsDefaultTarget(target Workload) bool {
	return !r.isMainByName(target) && !r.requestsInjection(target)
}

// Target identifies a workload that receives the variable.
type Target struct {
	// Workload is KIND/NAME.
	Workload   string
	Containers []string
}

// DescribeTargets returns the targets in an inventory for which Plan has succeeded.
func (r Request) DescribeTargets(inventory Inventory) []Target {
	workloads, _ := r.ListTargets(inventory) // Plan has reported any error
	targets := make([]Target, len(workloads))
	for i, w := range workloads {
		targets[i].Workload = w.formatID()
		containers, _ := r.selectContainers(w)
		for _, container := range containers {
			targets[i].Containers = append(targets[i].Containers, container.Get("name").Text())
		}
	}
	return targets
}

// ListImages returns the images of the workload's regular containers, without tags and digests.
func (w Workload) ListImages() []string {
	var images []string
	for _, container := range w.listContainers() {
		images = append(images, getImageRepository(container))
	}
	return images
}

// DescribeSkipped names the workloads outside changes that may need the Secret: those that run
// the image of an injected container, and those of an unknown kind. It also names each Job that may reject
// its edit. It returns "" if there is none.
// If the app shares its manifests with sharingApps, only a Job or CronJob that belongs to none of them counts.
func (r Request) DescribeSkipped(inventory Inventory, changes []Change, sharingApps []string) string {
	if len(changes) == 0 || !r.HasConfig() {
		return ""
	}
	var images []string
	notes := r.describeEditedJobs(changes)
	for _, change := range filter(changes, func(change Change) bool { return change.IsTarget }) {
		containers, _ := r.selectContainers(change.Workload) // Plan has succeeded, so the selection does too
		for _, container := range containers {
			images = append(images, getImageRepository(container))
		}
	}
	hasImage := func(container *yamledit.Node) bool {
		return container.Get("image").Exists() && slices.Contains(images, getImageRepository(container))
	}
	for _, w := range r.listWorkloads(inventory) {
		switch {
		case w.isOptedOut(),
			slices.ContainsFunc(changes, func(change Change) bool { return change.Workload.Object == w.Object }):
		case r.Selector.SharesManifests:
			isJobWithSameImage := strings.HasSuffix(w.Kind, "Job") && slices.ContainsFunc(w.listContainers(), hasImage)
			if isJobWithSameImage && !r.belongsToAnyApp(w, sharingApps) {
				notes = append(
					notes,
					fmt.Sprintf(
						`%s runs the same image and is not injected: add it to apps, or annotate it with %s: "false"`,
						w,
						InjectAnnotation,
					),
				)
			}
		case w.HasUnknownKind() && !w.isHook():
			notes = append(notes, fmt.Sprintf("%s is not injected: its kind is not in workloadKinds", w))
		case slices.ContainsFunc(w.listContainers(), hasImage):
			notes = append(
				notes,
				fmt.Sprintf(
					`%s runs the same image and is not injected: annotate it with %s: "true" or "false"`,
					w,
					InjectAnnotation,
				),
			)
		}
	}
	return strings.Join(notes, "; ")
}

// belongsToAnyApp reports whether w has the variable, or the name of one of apps.
func (r Request) belongsToAnyApp(w Workload, apps []string) bool {
	if slices.ContainsFunc(w.listAllContainers(), r.setsVariable) {
		return true
	}
	return slices.ContainsFunc(apps, func(app string) bool {
		r.App = app
		return w.hasName(r.listAppNames()...)
	})
}

// getImageRepository returns the container's image without its tag and digest.
func getImageRepository(container *yamledit.Node) string {
	image, _, _ := strings.Cut(container.Get("image").Text(), "@")
	if colon := strings.LastIndex(image, ":"); colon > strings.LastIndex(image, "/") {
		return image[:colon]
	}
	return image
}
