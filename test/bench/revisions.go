package main

import (
	"fmt"
	"path/filepath"

	"github.com/tiersecret/kubectl-tiersecret/test/proxy"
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
		b.compareRollback(fmt.Sprint(apps, " apps, Git"), sync, name)

		name = fmt.Sprint("plugin-", apps)
		apply := b.newProductJob(b.createPluginTenant(name, apps), "apply", name)
		b.compareRollback(fmt.Sprint(apps, " apps, plugin"), apply, name)
	}
}

// compareRollback times the rollback of a change against its delivery, and counts the rollback's requests to AWS.
// Without any such request, it has read no earlier source version.
func (b *bench) compareRollback(label string, deliver job, tenant string) {
	change, rollback := b.withNewVersion(deliver, tenant), b.newProductJob(deliver.dir, "rollback", tenant)
	times := b.measureMedians(5, change, rollback)
	b.printRatio(label+": rollback / the change", times[1], times[0], "about 1")

	b.measureOnce(change)
	awsRequestCount := 0
	for _, request := range b.recordRequests(rollback) {
		if request.Service == proxy.AWS {
			awsRequestCount++
		}
	}
	b.printRow(label+": rollback's requests to AWS", fmt.Sprint(awsRequestCount), "0")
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
