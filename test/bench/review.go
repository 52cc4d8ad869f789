package main

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/test/sample"
)

func (b *bench) measureReview() {
	dir, planPath := b.createTenant("review", sample.DefaultAppCount), filepath.Join(b.Home, "plan.json")
	for _, count := range []int{1, 50} {
		tenants := b.createTenants(fmt.Sprint("of-", count), count)
		apply := b.newFleetJob(dir, tenants)
		b.createRevisions(apply, tenants...)
		diff := apply.withArgs()
		diff.args[1], diff.allowsExitCode1 = "diff", true
		save := diff.withArgs("--out", planPath, "-o", "markdown")
		b.putNewVersion(tenants...)
		times := b.measureMedians(7, save, diff)
		b.printRatio(
			fmt.Sprint(count, " changed: diff --out -o markdown / diff"), times[0], times[1], "little more than 1",
		)
		// A review precedes both, so that they find the API server in the same state.
		review := func() {
			b.putNewVersion(tenants...)
			b.run(save)
		}
		times = b.measureMeans(25, apply.withArgs("--plan", planPath).withSetup(review), apply.withSetup(review))
		b.printRatio(fmt.Sprint(count, " changed: apply --plan / apply"), times[0], times[1], "at most 1")
	}

	sync := b.createRemote(b.createTenant("direct", sample.DefaultAppCount), "direct")
	propose := b.createRemote(dir, "review")
	b.createRevisions(sync, "direct")
	b.createRevisions(propose, "review")
	times := b.measureMedians(
		7, b.withNewVersion(propose.withArgs("--create-branch", "review"), "review"), b.withNewVersion(sync, "direct"),
	)
	b.printRatio("sync --create-branch / sync", times[0], times[1], "little more than 1")
}

func (j job) withArgs(args ...string) job {
	j.args = slices.Concat(j.args, args)
	return j
}
