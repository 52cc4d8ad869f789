package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/test/sample"
	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

const crashingPodTemplate = `
apiVersion: v1
kind: Pod
metadata:
  name: sp-back-6e1-0
  annotations: %s
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: sp-back-6e1, uid: "1", controller: true}]
spec: %s
status:
  containerStatuses: [{name: sp-back, image: app, imageID: "", ready: false, restartCount: 3, state: {waiting: {reason: CrashLoopBackOff}}}]
`

// measureWaiting watches changes whose pods never become ready.
func (b *bench) measureWaiting() {
	const apps, podsPerTenant = 20, 40
	dir := b.createTenant("waiting", apps)
	b.run(
		newShellJob(dir, "sed -i.bak '/^  namespace:/d' apps/*/*.yaml && rm apps/*/*.bak"),
	) // all tenants share the manifests
	b.recordError(b.cluster.CreateNamespace(b.ctx, "tiersecret"))
	tenants := b.createTenants("tenant", fleetSize)
	fleet := b.newFleetJob(dir, tenants, "--argocd")
	b.run(fleet)
	deploy := func(tenant string, podCount int) {
		manifests := b.run(b.newProductJob(dir, "render", tenant, "--argocd"))
		b.recordError(b.cluster.Apply(b.ctx, tenant, manifests))
		secretNames := listSecretNames(manifests)
		appNames := slices.Sorted(slices.Values(sample.Tenant{AppCount: apps}.ListApps()))
		b.createObjects(
			tenant,
			podCount,
			func(i int) string { return fmt.Sprintf(podTemplate, secretNames[i%apps], appNames[i%apps], i) },
		)
	}
	for _, tenant := range tenants {
		deploy(tenant, podsPerTenant)
	}
	status := b.newFleetJob(dir, tenants, "--argocd")
	status.args[1], status.allowsExitCode1 = "status", true
	times := b.measureMedians(3, status.withArgs("--key", "datasource"), status)
	b.printRatio("200 tenants, 8,000 pods: status --key / status", times[0], times[1], "at most 1")

	// A run that times out leaves its change unverified, so the next one waits for it again.
	b.putNewVersion(tenants...)
	waitForFleet := fleet.withArgs("--wait", "--timeout=10s")
	waitForFleet.allowsExitCode1 = true
	b.printMemory("200 tenants, 8,000 pods: memory of --wait", waitForFleet, "under 200")

	deploy(tenants[0], 0)
	newWaitJob := func(flags string) job {
		return newShellJob(dir, fmt.Sprintf("%q apply %s --argocd %s || [ $? = 2 ]", fleet.args[0], tenants[0], flags))
	}
	b.printRow(
		"requests while waiting 3 s and 30 s",
		fmt.Sprint(
			b.countRequests(newWaitJob("--wait --timeout=3s")),
			" and ",
			b.countRequests(newWaitJob("--wait --timeout=30s")),
		),
		"equal",
	)
	b.printRow(
		"from a crash loop to the completed rollback",
		formatMilliseconds(b.measureReaction(tenants[0], newWaitJob("--rollback-on-failure --timeout=1m"))),
		"under 2 s",
	)
}

// measureReaction returns the time from a new pod's crash loop to the end of j.
func (b *bench) measureReaction(tenant string, j job) time.Duration {
	template, err := b.cluster.Query(
		b.ctx,
		testenv.Ref{Resource: "deployments", Namespace: tenant, Name: "sp-back"},
		`{.spec.template.metadata.annotations},"spec":{.spec.template.spec}`,
	)
	b.recordError(err)
	annotations, spec, _ := strings.Cut(template, `,"spec":`)
	crashed := make(chan error, 1)
	var crashTime time.Time
	time.AfterFunc(2*time.Second, func() {
		crashTime = time.Now()
		crashed <- b.cluster.Apply(b.ctx, tenant, fmt.Sprintf(crashingPodTemplate, annotations, spec))
	})
	b.run(j)
	b.recordError(<-crashed)
	return time.Since(crashTime)
}
