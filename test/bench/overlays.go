package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/test/sample"
)

const (
	overlayTenant = "tenant-a"
	overlayCount  = 200
)

// measureOverlays stamps one tenant of a repository in which each app has a base and an overlay for each of 200
// tenants.
func (b *bench) measureOverlays() {
	dir := b.createTenant(overlayTenant, sample.DefaultAppCount)
	apps := sample.Tenant{AppCount: sample.DefaultAppCount}.ListApps()
	tenants := []string{overlayTenant}
	for index := 1; index < overlayCount; index++ {
		tenants = append(tenants, fmt.Sprint("tenant-", index))
	}
	for _, app := range apps {
		b.convertToOverlays(filepath.Join(dir, "apps", app), tenants)
	}
	idle := b.newProductJob(dir, "stamp", overlayTenant)
	changed := idle.withSetup(func() {
		b.putNewVersion(overlayTenant)
		b.run(b.newProductJob(dir, "apply", overlayTenant))
	})
	withNewBases := changed.withSetup(func() {
		changed.setup()
		b.run(newShellJob(dir, `for file in apps/*/base/service.yaml; do echo "# edited" >>"$file"; done`))
	})
	builds := newShellJob(
		dir,
		fmt.Sprintf(
			"for round in before after; do ls -d apps/*/overlays/%s; done | xargs -P %d -n 1 kustomize build >/dev/null",
			overlayTenant,
			runtime.GOMAXPROCS(0),
		),
	)
	medians := b.measureMedians(11, withNewBases, changed, idle, builds)
	b.printRatio("changed stamp with edited bases / two builds per app", medians[0], medians[3], "under 1")
	b.printRow("changed stamp", formatMilliseconds(medians[1]), "")
	b.printRow("idle stamp", formatMilliseconds(medians[2]), "")
	b.printRow("processes of a changed stamp with edited bases", fmt.Sprint(b.countBuilds(withNewBases)), "2")
	b.printRow("processes of a changed and an idle stamp", fmt.Sprint(b.countBuilds(changed)+b.countBuilds(idle)), "0")
	b.printMemory("memory", withNewBases, "under 150")
}

// convertToOverlays moves an app's files into a base, and adds an overlay for each of tenants.
func (b *bench) convertToOverlays(appDir string, tenants []string) {
	b.writeFile(filepath.Join(appDir, "base", "kustomization.yaml"), "resources: [workload.yaml, service.yaml]\n")
	for _, name := range []string{"workload.yaml", "service.yaml"} {
		b.recordError(os.Rename(filepath.Join(appDir, name), filepath.Join(appDir, "base", name)))
	}
	for _, tenant := range tenants {
		b.writeFile(
			filepath.Join(appDir, "overlays", tenant, "kustomization.yaml"),
			"namespace: "+tenant+"\nresources:\n- ../../base\n",
		)
	}
}

// countBuilds runs the job, and returns how often it starts kustomize or helm.
func (b *bench) countBuilds(j job) int {
	return b.countBuildsOf(j, func(wrapped job) { b.measureOnce(wrapped) })
}

// countBuildsOf passes run the job with wrappers around kustomize and helm that log each invocation.
func (b *bench) countBuildsOf(j job, run func(job)) int {
	wrappers, logPath := filepath.Join(b.Home, "wrappers"), filepath.Join(b.Home, "builds.log")
	b.writeFile(logPath, "")
	for _, name := range []string{"kustomize", "helm"} {
		program, err := exec.LookPath(name)
		b.recordError(err)
		wrapper := filepath.Join(wrappers, name)
		b.writeFile(wrapper, fmt.Sprintf("#!/bin/sh\necho >>'%s'\nexec '%s' \"$@\"\n", logPath, program))
		b.recordError(os.Chmod(wrapper, 0o755))
	}
	j.env = []string{"PATH=" + strings.Join([]string{wrappers, b.bin, os.Getenv("PATH")}, string(os.PathListSeparator))}
	run(j)
	log, err := os.ReadFile(logPath)
	b.recordError(err)
	return strings.Count(string(log), "\n")
}
