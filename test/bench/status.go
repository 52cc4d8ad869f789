package main

import (
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tiersecret/kubectl-tiersecret/test/sample"
)

const podTemplate = `
apiVersion: v1
kind: Pod
metadata:
  name: %[2]s-5d9-%[3]d
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: %[2]s-5d9, uid: "1", controller: true}]
spec:
  containers:
  - name: %[2]s
    image: app
    env: [{name: SPRING_APPLICATION_JSON, valueFrom: {secretKeyRef: {name: %[1]s, key: SPRING_APPLICATION_JSON}}}]
`

func (b *bench) measureStatus() {
	newStatusJob := func(name string, apps, pods int) job {
		dir := b.createTenant(name, apps)
		b.createRevisions(b.newProductJob(dir, "apply", name), name)
		manifests := b.run(b.newProductJob(dir, "render", name))
		b.recordError(b.cluster.Apply(b.ctx, name, manifests))
		// render sorts by app.
		secretNames := listSecretNames(manifests)
		appNames := slices.Sorted(slices.Values(sample.Tenant{AppCount: apps}.ListApps()))
		b.createObjects(
			name,
			pods,
			func(i int) string { return fmt.Sprintf(podTemplate, secretNames[i%apps], appNames[i%apps], i) },
		)
		status := b.newProductJob(dir, "status", name)
		status.allowsExitCode1 = true // no pod is ready
		return status
	}
	few, many := newStatusJob("few", sample.DefaultAppCount, 200), newStatusJob("many", 10*sample.DefaultAppCount, 2000)
	times := b.measureMedians(11, few, many)
	b.printRatio("190 apps, 2,000 pods / 19 apps, 200 pods", times[1], times[0], "at most 10")
	b.printRow(
		"requests, for each of the two",
		fmt.Sprint(b.countRequests(many), " and ", b.countRequests(few)),
		"one more per 500 pods",
	)
	times = b.measureMedians(
		51,
		b.newProductJob(few.dir, "version"),
		b.newProductJob(few.dir, "explain", "few", "sp-back"),
		b.newProductJob(few.dir, "validate", "few"),
	)
	b.printRatio("explain / start-up", times[1], times[0], "little more than 1")
	b.printRatio("validate / start-up", times[2], times[0], "little more than 1")
}

// createObjects applies n manifests in a namespace.
func (b *bench) createObjects(namespace string, n int, manifest func(i int) string) {
	if b.err != nil {
		return
	}
	var group errgroup.Group
	group.SetLimit(16)
	for i := range n {
		group.Go(func() error { return b.cluster.Apply(b.ctx, namespace, manifest(i)) })
	}
	b.recordError(group.Wait())
}
