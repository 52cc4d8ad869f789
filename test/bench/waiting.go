package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/test/proxy"
	"github.com/tiersecret/kubectl-tiersecret/test/sample"
)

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

	for _, tenant := range tenants {
		deploy(tenant, 0)
	}
	newWaitJob := func(timeout string) job {
		waiting := b.newProductJob(dir, "apply", tenants[0], "--argocd", "--wait", "--timeout="+timeout)
		waiting.allowsExitCode1 = true
		return waiting
	}
	requestCounts := fmt.Sprint(b.countRequests(newWaitJob("3s")), " and ", b.countRequests(newWaitJob("30s")))
	b.printRow("requests while waiting 3 s and 30 s", requestCounts, "equal")
	b.writeFile(filepath.Join(dir, "tiersecret.yaml"), "tenants: ["+strings.Join(tenants, ", ")+"]\n")
	b.connectThroughProxy()
	defer b.connectDirectly()
	w := &watchBench{bench: b, dir: dir, tenants: tenants}
	w.runLoop("verifying", w.measureVerification, "--argocd", "--timeout=1h")
}

// measureVerification needs a loop whose tenants all have a change that is still rolling out.
func (w *watchBench) measureVerification() {
	const startupTime, idleTime = 30 * time.Second, 10 * time.Second
	time.Sleep(startupTime)
	watchCount := len(slices.DeleteFunc(w.Recorder.DrainRequests(), func(request proxy.Request) bool {
		return !strings.Contains(request.Target, "watch=true")
	}))
	time.Sleep(idleTime)
	requestCount := len(slices.DeleteFunc(w.Recorder.DrainRequests(), func(request proxy.Request) bool {
		return !strings.HasPrefix(request.Target, "/api")
	}))
	memory := w.readMetric("process_resident_memory_bytes") / 1e6
	w.printRow("the loop verifies 200: memory", fmt.Sprintf("%.0f MB", memory), "under 200")
	w.printRow("its watches, and its other requests in 10 s", fmt.Sprint(watchCount, " and ", requestCount), "no others")
	w.measureEventLatency(3)
}
