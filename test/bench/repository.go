package main

import (
	"fmt"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/test/sample"
	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

const (
	filesPerCommit = 10

	// gitCommitScript is the least that a pipeline does to deliver a change.
	gitCommitScript = `git pull -q --ff-only; echo "# $RANDOM" >>apps/sp-back/service.yaml; git commit -qam Change; git push -q`
)

// measureRepository compares a repository that has 20,000 unrelated files in 2,000 commits with one that has a tenth of
// both.
func (b *bench) measureRepository() {
	small, large := b.createLargeRepository("small", 200), b.createLargeRepository("large", 2000)
	changedSmall, changedLarge := b.withNewVersion(small, "small"), b.withNewVersion(large, "large")
	times := b.measureMedians(7, large, small, newShellJob(large.dir, "git status --porcelain; git ls-remote origin"))
	b.printRatio("idle sync: 20,000 files / 2,000 files", times[0], times[1], "at most 10")
	b.printRatio("idle sync / git status and ls-remote", times[0], times[2], "")
	times = b.measureMedians(
		7,
		changedLarge,
		b.newProductJob(large.dir, "rollback", "large"),
		changedSmall,
		newShellJob(large.dir, gitCommitScript),
	)
	b.printRatio("changed sync: 20,000 files / 2,000 files", times[0], times[2], "at most 10")
	b.printRatio("changed sync / git pull, commit and push", times[0], times[3], "")
	b.printRatio("rollback / changed sync", times[1], times[0], "about 1")
	b.printMemory("changed sync: memory", changedLarge, "under 150")
	times = b.measureMedians(
		3, b.newProductJob(large.dir, "init", "--dry-run"), b.newProductJob(small.dir, "init", "--dry-run"),
	)
	b.printRatio("init: 20,000 files / 2,000 files", times[0], times[1], "at most 10")
}

// createLargeRepository returns the sync job of a tenant whose repository has commitCount commits of unrelated YAML
// files.
func (b *bench) createLargeRepository(tenant string, commitCount int) job {
	sync := b.createRemote(b.createTenant(tenant, sample.DefaultAppCount), tenant)
	var stream strings.Builder
	for commit := range commitCount {
		fmt.Fprintf(
			&stream,
			"commit refs/heads/history\ncommitter test <test@example.com> %d +0000\ndata 0\n",
			1_700_000_000+commit,
		)
		if commit == 0 {
			stream.WriteString("from refs/heads/main\n")
		}
		for file := range filesPerCommit {
			text := fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c-%d-%d}\n", commit, file)
			fmt.Fprintf(
				&stream, "M 100644 inline other/%d/%d/%d.yaml\ndata %d\n%s", commit/50, commit, file, len(text), text,
			)
		}
	}
	importCommand := b.NewCommand(b.ctx, sync.dir, "git", "fast-import", "--quiet")
	importCommand.Stdin = strings.NewReader(stream.String())
	_, err := testenv.RunCommand(importCommand)
	b.recordError(err)
	b.run(newShellJob(sync.dir, "git merge -q --ff-only history; git push -q"))
	b.createRevisions(sync, tenant)
	return sync
}
