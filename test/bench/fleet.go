package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/test/sample"
)

const fleetSize = 200

// measureFleet compares apply with the bare client, and with one whose Secrets have as much metadata as tiersecret's,
// which shows the cost of the stored format.
func (b *bench) measureFleet() {
	dir := b.createTenant("fleet", sample.DefaultAppCount)
	shellDuration := b.measureShellFleet(dir)
	productTenants := b.createTenants("product", fleetSize)
	bareTenants := b.createTenants("bare", fleetSize)
	labelledTenants := b.createTenants("labelled", fleetSize)
	b.Store.PutString("platform", `{"logging":{"level":"info"}}`)
	apply := b.newFleetJob(dir, productTenants, "--source=aws-sm://platform", "--source=aws-sm://{tenant}")
	bare, labelled := b.newBareClientJob(bareTenants...), b.newBareClientJob(labelledTenants...)
	labelled.env = []string{"BARE_METADATA=true"}
	changes := []job{
		b.withNewVersion(apply, productTenants...),
		b.withNewVersion(bare, bareTenants...),
		b.withNewVersion(labelled, labelledTenants...),
	}
	printRatios := func(name string, times []time.Duration, target string) {
		b.printRatio(name+": apply / bare client", times[0], times[1], target)
		b.printRatio(name+": apply / the same with metadata", times[0], times[2], "")
	}

	// Each change adds a revision, so as many are timed below revisionCount as above it.
	b.measureMeans(1, changes...)
	changed := b.measureMeans(revisionCount-1, changes...)
	idle := b.measureMedians(15, apply, bare, labelled)
	b.printRatio("200 idle: tuned shell (from 32) / apply", shellDuration, idle[0], "at least 45")
	printRatios("200 idle", idle, "at most 2")
	b.printMemory("200 idle: memory", apply, "under 150")
	b.printRow("200 changed: memory", fmt.Sprint(b.measurePeakOnce(changes[0]), " MB"), "under 150")
	b.measureMeans(1, changes[1:]...)
	for index, duration := range b.measureMeans(revisionCount-1, changes...) {
		changed[index] = (changed[index] + duration) / 2
	}
	printRatios("200 changed", changed, "at most 1.3")
}

// measureShellFleet times the tuned shell for a part of the fleet, and scales that up to fleetSize.
func (b *bench) measureShellFleet(dir string) time.Duration {
	const tenantCount, parallelism = 32, 16
	script := fmt.Sprintf(
		"printf '%%s\\n' %s | xargs -n 1 -P %d %q tuned",
		strings.Join(b.createTenants("shell", tenantCount), " "),
		parallelism,
		b.newPipelineJob(dir, "", "").args[0],
	)
	return b.measureMedians(1, newShellJob(dir, script))[0] * fleetSize / tenantCount
}

// measureScale gives each tenant one revision, because 2,000 tenants with ten would approach etcd's default quota.
func (b *bench) measureScale() {
	dir := b.createTenant("fleet", sample.DefaultAppCount)
	tenants := b.createTenants("tenant", 10*fleetSize)
	large, small := b.newFleetJob(dir, tenants), b.newFleetJob(dir, tenants[:fleetSize])
	idle := b.measureMedians(5, large, small)
	b.printRatio("2,000 idle / 200 idle", idle[0], idle[1], "at most 10")
	b.printRow(
		"memory of the two",
		fmt.Sprint(b.measurePeakMegabytes(large), " and ", b.measurePeakMegabytes(small), " MB"),
		"at most 10 times",
	)
}

// newFleetJob returns `apply --all` for tenants that share the apps directory in dir.
func (b *bench) newFleetJob(dir string, tenants []string, flags ...string) job {
	config := filepath.Join(dir, fmt.Sprint(len(tenants), ".yaml"))
	b.writeFile(config, "tenants: ["+strings.Join(tenants, ", ")+"]\n")
	return b.newProductJob(dir, append([]string{"apply", "--all", "--config", config}, flags...)...)
}

// createTenants creates n namespaces and sources, and returns their names.
func (b *bench) createTenants(prefix string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprintf("%s-%04d", prefix, i)
	}
	b.createObjects(
		"",
		n,
		func(i int) string { return "apiVersion: v1\nkind: Namespace\nmetadata: {name: " + names[i] + "}" },
	)
	b.putNewVersion(names...)
	return names
}
