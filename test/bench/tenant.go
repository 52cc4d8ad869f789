package main

import (
	"fmt"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/test/sample"
)

func (b *bench) measureOneTenant() {
	const apps = sample.DefaultAppCount
	dir := b.createTenant("product", apps)
	b.createTenant("bare", apps)
	apply, bare := b.newProductJob(dir, "apply", "product"), b.newBareClientJob("bare")
	loop := b.newPipelineJob(b.createTenant("loop", apps), "loop", "loop")
	tuned := b.newPipelineJob(b.createTenant("tuned", apps), "tuned", "tuned")

	b.createRevisions(apply, "product")
	b.createRevisions(bare, "bare")

	shellDuration := b.measureMedians(3, loop)[0]
	idle := b.measureMedians(21, tuned, apply, bare, b.newKubectlJob(dir, "apply", "product"))
	b.printRatio("idle: shell loop / apply", shellDuration, idle[1], "at least 120")
	b.printRatio("idle: tuned shell / apply", idle[0], idle[1], "at least 20")
	b.printRatio("idle: apply / bare client", idle[1], idle[2], "")
	b.printRatio("idle: tuned shell / apply through kubectl", idle[0], idle[3], "")
	b.printMemory("idle: memory", apply, "under 50")
	b.printRow("idle: requests", fmt.Sprint(b.countRequests(apply)), "3")

	changed := b.measureMedians(
		15, b.withNewVersion(tuned, "tuned"), b.withNewVersion(apply, "product"), b.withNewVersion(bare, "bare"),
	)
	b.printRatio("all changed: tuned shell / apply", changed[0], changed[1], "at least 7")
	b.printRatio("all changed: apply / bare client", changed[1], changed[2], "")
}

func (b *bench) measureLatency() {
	b.connectThroughProxy()
	for _, apps := range []int{sample.DefaultAppCount, 500} {
		name := fmt.Sprint("apps-", apps)
		apply := b.newProductJob(b.createTenant(name, apps), "apply", name)
		b.createRevisions(apply, name)
		b.printRoundTrips(fmt.Sprint(apps, " apps, idle"), apply, "about 1")
		b.printRoundTrips(fmt.Sprint(apps, " apps, all changed"), b.withNewVersion(apply, name), "a few")
	}
}

// measureHeldTenant compares the idle run of a tenant before and after a rollback that holds a key of every app.
func (b *bench) measureHeldTenant() {
	for _, apps := range []int{sample.DefaultAppCount, 500} {
		name := fmt.Sprint("held-", apps)
		apply := b.newProductJob(b.createTenant(name, apps), "apply", name)
		b.createRevisions(apply, name)
		b.printIdleRun(fmt.Sprint(apps, " apps, idle"), apply, "about 1")
		b.run(b.newProductJob(apply.dir, "rollback", name))
		if output := b.run(apply); !strings.Contains(output, "hold: ") {
			b.recordError(fmt.Errorf("apply %s reports no hold after the rollback:\n%s", name, output))
		}
		b.printIdleRun(fmt.Sprint(apps, " apps, idle and held"), apply, "at most 1 more")
	}
}

func (b *bench) printIdleRun(label string, j job, roundTripTarget string) {
	b.printRow(label+": requests", fmt.Sprint(b.countRequests(j)), "")
	b.connectThroughProxy()
	defer b.connectDirectly()
	b.printRoundTrips(label, j, roundTripTarget)
}
