package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/test/sample"
)

const fleetSize = 200

func (b *bench) measureFleet() {
	const apps, shellTenantCount, parallelism = sample.DefaultAppCount, 32, 16
	dir := b.createTenant("fleet", apps)
	productTenants := b.createTenants("product", fleetSize)
	bareTenants := b.createTenants("bare", fleetSize)
	shellTenants := b.createTenants("shell", shellTenantCount)
	b.Store.PutString("platform", `{"logging":{"level":"info"}}`)
	apply := b.newFleetJob(dir, productTenants, "--source=aws-sm://platform", "--source=aws-sm://{tenant}")
	bare := b.newBareClientJob(bareTenants...)
	tuned := newShellJob(
		dir,
		fmt.Sprintf(
			"printf '%%s\\n' %s | xargs -n 1 -P %d %q tuned",
			strings.Join(shellTenants, " "),
			parallelism,
			b.newPipelineJob(dir, "", "").args[0],
		),
	)
	shellDuration := b.measureMedians(1, tuned)[0] * fleetSize / time.Duration(shellTenantCount)
	b.createRevisions(apply, productTenants...)
	b.createRevisions(bare, bareTenants...)

	idle := b.measureMedians(15, apply, bare)
	b.printRatio("200 idle: tuned shell (from 32) / apply", shellDuration, idle[0], "at least 45")
	b.printRatio("200 idle: apply / bare client", idle[0], idle[1], "at most 2")
	b.printMemory("200 idle: memory", apply, "under 150")
	changing := b.withNewVersion(apply, productTenants...)
	changed := b.measureMeans(24, changing, b.withNewVersion(bare, bareTenants...))
	b.printRatio("200 changed: apply / bare client", changed[0], changed[1], "at most 1.3")
	b.printMemory("200 changed: memory", changing, "under 150")
}

// measureMetadata shows how much of the distance to the bare client is the cost of the stored format.
func (b *bench) measureMetadata() {
	const apps, tenantCount = sample.DefaultAppCount, 50
	productTenants := b.createTenants("product", tenantCount)
	bareTenants := b.createTenants("bare", tenantCount)
	labelledTenants := b.createTenants("labelled", tenantCount)
	apply := b.newFleetJob(b.createTenant("fleet", apps), productTenants)
	bare := b.newBareClientJob(bareTenants...)
	labelled := b.newBareClientJob(labelledTenants...)
	labelled.env = []string{"BARE_METADATA=true"}
	b.createRevisions(apply, productTenants...)
	b.createRevisions(bare, bareTenants...)
	b.createRevisions(labelled, labelledTenants...)
	printRatios := func(name string, times []time.Duration) {
		b.printRatio(name+": apply / bare client", times[0], times[1], "")
		b.printRatio(name+": apply / the same with metadata", times[0], times[2], "")
	}
	printRatios("50 idle", b.measureMedians(15, apply, bare, labelled))
	printRatios(
		"50 changed",
		b.measureMeans(
			12,
			b.withNewVersion(apply, productTenants...),
			b.withNewVersion(bare, bareTenants...),
			b.withNewVersion(labelled, labelledTenants...),
		),
	)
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
