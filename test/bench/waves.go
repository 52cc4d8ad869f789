package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

const (
	waveFleetConfig = `sources: ["aws-sm://platform", "aws-sm://{tenant}"]
tenantFolders: tenants/{tenant}
appsDir: tenants/{tenant}/apps
`
	waveConfig = "rollout: {waves: [{percent: 1}, {percent: 25}, {percent: 100}], bakeTime: 1s}\n"
)

// waveCost is what it takes to deliver and verify one shared change.
type waveCost struct {
	duration  time.Duration
	megabytes int
}

// measureWaves delivers a shared change in three waves, with `sync --all` and with the loop. Each tenant has one app,
// so that the stand-in for Argo CD and the kubelet is not what is measured.
func (b *bench) measureWaves() {
	smallSync, smallLoop := b.measureWavesOf("small", b.tenantCount)
	largeSync, largeLoop := b.measureWavesOf("large", 10*b.tenantCount)
	printGrowth := func(name string, large, small waveCost) {
		label := fmt.Sprintf("%s: %d / %d tenants", name, 10*b.tenantCount, b.tenantCount)
		b.printRatio(label, large.duration, small.duration, "at most 10")
		b.printRow(
			"memory of the two",
			fmt.Sprint(large.megabytes, " and ", small.megabytes, " MB"),
			"at most 10 times",
		)
	}
	printGrowth("sync --all", largeSync, smallSync)
	printGrowth("the loop", largeLoop, smallLoop)
}

func (b *bench) measureWavesOf(name string, tenantCount int) (syncCost, loopCost waveCost) {
	tenants, dir := b.createTenants(name, tenantCount), filepath.Join(b.Home, name)
	for _, tenant := range tenants {
		b.writeSampleApps(filepath.Join(dir, "tenants", tenant), tenant, 1)
	}
	putSharedVersion := func(number int) { b.Store.PutString("platform", fmt.Sprintf(`{"release":%d}`, number)) }
	putSharedVersion(1)
	b.writeFile(filepath.Join(dir, "tiersecret.yaml"), waveFleetConfig+waveConfig)
	b.writeFile(filepath.Join(dir, "onboarding.yaml"), waveFleetConfig)
	remote, err := b.NewRemote(b.ctx, dir)
	b.recordError(err)
	stopDeployer := b.startDeployer(remote)
	defer stopDeployer()
	sync := b.newProductJob(dir, "sync", "--all")
	b.run(sync.withArgs("--config=onboarding.yaml", "--wait", "--timeout=15m"))

	putSharedVersion(2)
	start := time.Now()
	syncCost.megabytes = b.measurePeakOnce(sync)
	syncCost.duration = time.Since(start)

	putSharedVersion(3)
	return syncCost, b.measureLoopWaves(sync, tenantCount)
}

// measureLoopWaves times a loop from its start until the change has passed in every tenant.
func (b *bench) measureLoopWaves(sync job, tenantCount int) (cost waveCost) {
	const timeout = 20 * time.Minute
	if b.err != nil {
		return cost
	}
	start := time.Now()
	command := b.NewCommand(b.ctx, sync.dir, sync.args[0], sync.args[1:]...)
	loop, err := testenv.StartLoop(b.ctx, command, sync.dir+".log")
	if b.recordError(err); err != nil {
		return cost
	}
	defer loop.Stop()
	havePassed := func(ctx context.Context) (bool, error) {
		size, err := loop.ReadMetric(ctx, "process_resident_memory_bytes")
		cost.megabytes = max(cost.megabytes, int(size/1e6))
		return strings.Count(loop.ReadLog(), "msg=passed ") >= tenantCount, err
	}
	b.recordError(wait.PollUntilContextTimeout(b.ctx, time.Second, timeout, false, havePassed))
	cost.duration = time.Since(start)
	return cost
}
