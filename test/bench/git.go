package main

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/test/sample"
)

const yqLoop = `for file in apps/*/workload.yaml; do
  yq --inplace ".spec.template.metadata.annotations.\"saas/tier-secret-hash\" = \"$RANDOM\"" "$file"
done`

func (b *bench) measureGit() {
	const apps = sample.DefaultAppCount
	// Each run changes every hash.
	newStampJob := func(name string, apps, padding int) job {
		dir := b.createTenant(name, apps)
		files, _ := filepath.Glob(filepath.Join(dir, "apps/*/workload.yaml"))
		for _, file := range files {
			text, err := os.ReadFile(file)
			b.recordError(err)
			b.writeFile(file, string(text)+strings.Repeat("        - containerPort: 9090 # one more port\n", padding))
		}
		return b.newProductJob(dir, "stamp", name).withSetup(func() {
			b.putNewVersion(name)
			b.run(b.newProductJob(dir, "apply", name))
		})
	}
	shellDirectory := b.createTenant("shell", apps)
	times := b.measureMedians(
		11,
		newStampJob("usual", apps, 0),
		b.newPipelineJob(shellDirectory, "stamp", "shell"),
		newShellJob(shellDirectory, yqLoop),
		newStampJob("many", 10*apps, 0),
		newStampJob("long", apps, 200),
		newStampJob("longer", apps, 2000),
	)
	b.printRatio("aws, jq and yq loop / stamp", times[1], times[0], "at least 20")
	b.printRatio("its yq calls alone / stamp", times[2], times[0], "")
	b.printRatio("stamp: 190 apps / 19 apps", times[3], times[0], "at most about 10")
	b.printRatio("stamp: 90 KB files / 9 KB files", times[5], times[4], "at most about 10")

	dir := b.createTenant("repo", apps)
	sync := b.createRemote(dir, "repo")
	b.createRevisions(sync, "repo")
	calls := newShellJob(
		dir,
		"git status --porcelain=v2 --branch --ignored=matching; git config --list; git ls-remote origin refs/heads/main HEAD",
	)
	times = b.measureMedians(21, sync, calls, b.newProductJob(dir, "apply", "repo"))
	b.printRatio("idle sync / its git calls", times[0], times[1], "")
	b.printRatio("idle sync / its git calls and an idle apply", times[0], times[1]+times[2], "little more than 1")
}
