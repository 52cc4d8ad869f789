package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"
)

// deployer stands in for Argo CD, the controllers and the kubelet. It gives each tenant whose workload a commit has
// changed one ready pod with the new template.
type deployer struct {
	// bench is a copy, because the deployer runs beside the section and records its own errors.
	bench
	clone string
	// podCounts has the number of pods that each tenant has had.
	podCounts map[string]int
}

// startDeployer follows the later commits of remote until stop is called.
func (b *bench) startDeployer(remote string) (stop func()) {
	d := &deployer{bench: *b, clone: remote + "-deployed", podCounts: map[string]int{}}
	d.run(job{dir: d.Home, args: []string{"git", "clone", "--quiet", remote, d.clone}})
	ctx, cancel := context.WithCancel(b.ctx)
	var running sync.WaitGroup
	running.Go(func() { wait.Until(d.deployNewCommits, 200*time.Millisecond, ctx.Done()) })
	return func() {
		cancel()
		running.Wait()
		b.recordError(d.err)
	}
}

func (d *deployer) deployNewCommits() {
	const script = "git fetch -q; git diff --name-only HEAD @{upstream}; git merge -q --ff-only"
	var group errgroup.Group
	group.SetLimit(16)
	for path := range strings.FieldsSeq(d.run(newShellJob(d.clone, script))) {
		tenant := strings.Split(path, "/")[1]
		podNumber, worker := d.podCounts[tenant], d.bench
		d.podCounts[tenant]++
		group.Go(func() error { return worker.deployWorkload(tenant, filepath.Join(d.clone, path), podNumber) })
	}
	d.recordError(group.Wait())
}

func (b *bench) deployWorkload(tenant, path string, podNumber int) error {
	manifest, err := os.ReadFile(path)
	b.recordError(err)
	b.recordError(b.cluster.Apply(b.ctx, tenant, strings.Replace(string(manifest), "replicas: 2", "replicas: 1", 1)))
	b.applyPod(tenant, podNumber, 0)
	b.markRolledOut(tenant, podNumber)
	return b.err
}
