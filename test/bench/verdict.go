package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/test/sample"
	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

const podWithStatusTemplate = `
apiVersion: v1
kind: Pod
metadata:
  name: sp-back-6e1-%d
  annotations: %s
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: sp-back-6e1, uid: "1", controller: true}]
spec: %s
status:
  conditions: [{type: Ready, status: "True"}]
  containerStatuses:
  - {name: sp-back, image: app, imageID: "", ready: true, restartCount: %d, state: {running: {}}}
`

// measureVerdict times from a new pod's second restart to the push of the rollback of a tenant's 19 apps.
func (b *bench) measureVerdict() {
	const runCount = 5
	webhook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		_, _ = io.Copy(io.Discard, request.Body) // only then does the server notice a disconnection
		<-request.Context().Done()
	}))
	defer webhook.Close()
	config := filepath.Join(b.Home, "notifications.yaml")
	b.writeFile(config, "notifications: [{urlFromEnv: HOOK_URL}]\n")
	notified := job{args: []string{"--config", config, "--apps-dir=apps"}, env: []string{"HOOK_URL=" + webhook.URL}}

	plainLatencies, notifiedLatencies := make([]time.Duration, runCount), make([]time.Duration, runCount)
	for index := 0; index < runCount && b.err == nil; index++ {
		plainLatencies[index] = b.measureRollbackLatency(fmt.Sprint("verdict-", index), job{})
		notifiedLatencies[index] = b.measureRollbackLatency(fmt.Sprint("notified-", index), notified)
	}
	formatLatencies := func(latencies []time.Duration) string {
		slices.Sort(latencies)
		return formatMilliseconds(latencies[runCount/2]) + ", " + formatMilliseconds(latencies[runCount-1])
	}
	b.printRow("second restart to pushed rollback: median, maximum", formatLatencies(plainLatencies), "under 1 s")
	b.printRow("the same with a webhook that never answers", formatLatencies(notifiedLatencies), "the same")
}

// measureRollbackLatency adds the arguments and the variables of extra to the timed run.
func (b *bench) measureRollbackLatency(tenant string, extra job) time.Duration {
	dir := b.createTenant(tenant, sample.DefaultAppCount)
	remote, err := b.NewRemote(b.ctx, dir)
	b.recordError(err)
	deploy := func() {
		b.recordError(b.cluster.Apply(b.ctx, tenant, b.run(newShellJob(dir, "sed '1i\\\n---' apps/sp-back/*.yaml"))))
	}
	b.run(b.newProductJob(dir, "sync", tenant))
	deploy()
	b.applyPod(tenant, 0, 0)
	b.putNewVersion(tenant)
	b.run(b.newProductJob(dir, "sync", tenant, "--bake-time=1h", "--timeout=1s").allowingExitCode1())
	deploy()
	b.applyPod(tenant, 1, 0)
	args := b.newProductJob(dir, "sync", tenant, "--rollback-on-failure").args
	command := b.NewCommand(b.ctx, dir, args[0], slices.Concat(args[1:], extra.args)...)
	command.Env = append(command.Env, extra.env...)
	process, err := testenv.StartProcess(command, filepath.Join(b.Home, tenant+".log"))
	if b.recordError(err); b.err != nil {
		return 0
	}
	defer process.Stop()
	time.Sleep(2 * time.Second)
	readHead := func() string {
		head, err := os.ReadFile(filepath.Join(remote, "refs", "heads", "main"))
		b.recordError(err)
		return string(head)
	}
	head, start := readHead(), time.Now()
	b.applyPod(tenant, 1, 2)
	for b.err == nil && readHead() == head {
		time.Sleep(time.Millisecond)
		if time.Since(start) > time.Minute {
			b.recordError(fmt.Errorf("%s was not rolled back within a minute", tenant))
		}
	}
	return time.Since(start)
}

// applyPod creates or updates a ready pod of sp-back that has its workload's template.
func (b *bench) applyPod(tenant string, number, restartCount int) {
	const query = `{.spec.template.metadata.annotations},"spec":{.spec.template.spec}`
	template, err := b.cluster.Query(
		b.ctx,
		testenv.Ref{Resource: "deployments", Namespace: tenant, Name: "sp-back"},
		query,
	)
	b.recordError(err)
	annotations, spec, _ := strings.Cut(template, `,"spec":`)
	b.recordError(
		b.cluster.Apply(b.ctx, tenant, fmt.Sprintf(podWithStatusTemplate, number, annotations, spec, restartCount)),
	)
}

func (j job) allowingExitCode1() job {
	j.allowsExitCode1 = true
	return j
}
