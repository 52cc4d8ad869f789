package main

import (
	"fmt"
	"path/filepath"

	"github.com/tiersecret/kubectl-tiersecret/test/sample"
	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

// revisionCount is the number of Secrets per app that a Deployment's default revisionHistoryLimit retains.
const revisionCount = 10

// retentionSetting stands in for those ReplicaSets in a section that prunes.
const retentionSetting = "keepRevisions: 10\n"

// withNewVersion returns j with a setup that changes every app's value.
func (b *bench) withNewVersion(j job, tenants ...string) job {
	return j.withSetup(func() { b.putNewVersion(tenants...) })
}

// createRevisions runs j for each of revisionCount new versions.
func (b *bench) createRevisions(j job, tenants ...string) {
	for range revisionCount {
		b.putNewVersion(tenants...)
		b.run(j)
	}
}

// createRemote makes dir a clone that sync can push from, and returns the sync job.
func (b *bench) createRemote(dir, tenant string) job {
	b.writeFile(filepath.Join(dir, "tiersecret.yaml"), retentionSetting)
	_, err := b.NewRemote(b.ctx, dir)
	b.recordError(err)
	return b.newProductJob(dir, "sync", tenant)
}

func (b *bench) measureRollback() {
	for _, apps := range []int{sample.DefaultAppCount, 500} {
		name := fmt.Sprint("git-", apps)
		sync := b.createRemote(b.createTenant(name, apps), name)
		b.createRevisions(sync, name)
		times := b.measureMedians(5, b.withNewVersion(sync, name), b.newProductJob(sync.dir, "rollback", name))
		b.printRatio(fmt.Sprint(apps, " apps, Git: rollback / changed sync"), times[1], times[0], "about 1")

		name = fmt.Sprint("plugin-", apps)
		dir := b.createPluginTenant(name, apps)
		times = b.measureMedians(
			5,
			b.withNewVersion(b.newProductJob(dir, "apply", name), name),
			b.newProductJob(dir, "rollback", name),
		)
		b.printRatio(fmt.Sprint(apps, " apps, plugin: rollback / changed apply"), times[1], times[0], "about 1")
	}
}

// measureRestore times the search for a delivered value that is the oldest of the source's versions, after the loss of
// every Secret.
func (b *bench) measureRestore() {
	newRestoreJob := func(versionCount int) job {
		name := fmt.Sprint("versions-", versionCount)
		sync := b.createRemote(b.createTenant(name, sample.DefaultAppCount), name)
		b.run(sync)
		for range versionCount - 1 {
			b.putNewVersion(name)
		}
		return b.newProductJob(sync.dir, "restore", name).withSetup(func() {
			b.recordError(b.cluster.Delete(b.ctx, testenv.Ref{Resource: "secrets", Namespace: name}))
		})
	}
	few, many := newRestoreJob(10), newRestoreJob(100)
	times := b.measureMedians(7, many, few)
	b.printRatio("100 versions / 10 versions", times[0], times[1], "at most 10")
	b.printMemory("100 versions: memory", many, "under 50")
	b.connectThroughProxy()
	b.printRoundTrips("100 versions", many, "20 are the fake's pages of 5 versions")
}
