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
	for _, app := range apps {
		b.convertToOverlays(filepath.Join(dir, "apps", app))
	}
	idle := b.newProductJob(dir, "stamp", overlayTenant)
	changed := idle.withSetup(func() {
		b.putNewVersion(overlayTenant)
		b.run(b.newProductJob(dir, "apply", overlayTenant))
	})
	builds := newShellJob(
		dir,
		fmt.Sprintf(
			"for round in before after; do ls -d apps/*/overlays/%s; done | xargs -P %d -n 1 kustomize build >/dev/null",
			overlayTenant,
			runtime.GOMAXPROCS(0),
		),
	)
	medians := b.measureMedians(11, changed, idle, builds)
	b.printRatio("changed stamp / two builds per app, concurrently", medians[0], medians[2], "at most 1.3")
	b.printRow("idle stamp", formatMilliseconds(medians[1]), "")
	b.printRow("builds of a changed stamp", fmt.Sprint(b.countBuilds(changed)), fmt.Sprint("at most ", 2*len(apps)))
	b.printRow("builds of an idle stamp", fmt.Sprint(b.countBuilds(idle)), "0")
	b.printMemory("memory", changed, "under 150")
}

// convertToOverlays moves an app's files into a base, and adds the overlays.
func (b *bench) convertToOverlays(appDir string) {
	b.writeFile(filepath.Join(appDir, "base", "kustomization.yaml"), "resources: [workload.yaml, service.yaml]\n")
	for _, name := range []string{"workload.yaml", "service.yaml"} {
		b.recordError(os.Rename(filepath.Join(appDir, name), filepath.Join(appDir, "base", name)))
	}
	for i := range overlayCount {
		tenant := fmt.Sprint("tenant-", i)
		if i == 0 {
			tenant = overlayTenant
		}
		b.writeFile(
			filepath.Join(appDir, "overlays", tenant, "kustomization.yaml"),
			"namespace: "+tenant+"\nresources:\n- ../../base\n",
		)
	}
}

// countBuilds runs the job with a wrapper around kustomize that logs each invocation.
func (b *bench) countBuilds(j job) int {
	kustomize, err := exec.LookPath("kustomize")
	b.recordError(err)
	wrapper, logPath := filepath.Join(b.Home, "wrappers", "kustomize"), filepath.Join(b.Home, "builds.log")
	b.writeFile(logPath, "")
	b.writeFile(wrapper, fmt.Sprintf("#!/bin/sh\necho >>'%s'\nexec '%s' \"$@\"\n", logPath, kustomize))
	b.recordError(os.Chmod(wrapper, 0o755))
	if j.setup != nil {
		j.setup()
	}
	j.env = []string{"PATH=" + filepath.Dir(wrapper) + string(os.PathListSeparator) + os.Getenv("PATH")}
	b.run(j)
	log, err := os.ReadFile(logPath)
	b.recordError(err)
	return strings.Count(string(log), "\n")
}
