package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

const healthCheckConfig = `
rollout:
  checks: [{name: errors, prometheus: {url: %q, query: 'errors{namespace="{namespace}", app="{app}"}', max: 1}}]
`

// queryCounter stands in for a Prometheus that needs queryLatency for each query.
type queryCounter struct {
	mutex                                   sync.Mutex
	totalCount, inFlightCount, peakInFlight int
}

const queryLatency = 50 * time.Millisecond

func (c *queryCounter) ServeHTTP(writer http.ResponseWriter, _ *http.Request) {
	c.addInFlight(1)
	time.Sleep(queryLatency)
	c.addInFlight(-1)
	_, _ = io.WriteString(writer, `{"status":"success","data":{"resultType":"scalar","result":[1,"0"]}}`)
}

func (c *queryCounter) addInFlight(delta int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.inFlightCount += delta
	c.totalCount, c.peakInFlight = c.totalCount+max(delta, 0), max(c.peakInFlight, c.inFlightCount)
}

func (c *queryCounter) formatAndReset() string {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	text := fmt.Sprintf("%d, and %d at once", c.totalCount, c.peakInFlight)
	c.totalCount, c.peakInFlight = 0, 0
	return text
}

// measureHealthChecks verifies a change of 200 tenants with one app each.
func (b *bench) measureHealthChecks() {
	counter := &queryCounter{}
	server := httptest.NewServer(counter)
	defer server.Close()
	dir := b.createTenant("health", 1)
	b.run(
		newShellJob(dir, "sed -i.bak '/^  namespace:/d; s/replicas: 2/replicas: 1/' apps/*/*.yaml && rm apps/*/*.bak"),
	)
	b.recordError(b.cluster.CreateNamespace(b.ctx, "tiersecret"))
	tenants := b.createTenants("tenant", fleetSize)
	fleet := "argocd: true\ntenants: [" + strings.Join(tenants, ", ") + "]\n"
	b.writeFile(filepath.Join(dir, "tiersecret.yaml"), fleet+fmt.Sprintf(healthCheckConfig, server.URL))
	b.writeFile(filepath.Join(dir, "plain.yaml"), fleet)
	deploy := func(podNumber int) {
		for _, tenant := range tenants {
			b.recordError(b.cluster.Apply(b.ctx, tenant, b.run(b.newProductJob(dir, "render", tenant))))
			b.applyPod(tenant, podNumber, 0)
			b.markRolledOut(tenant, podNumber)
		}
	}
	apply := b.newProductJob(dir, "apply", "--all")
	b.run(apply)
	deploy(0)

	b.putNewVersion(tenants...)
	b.run(apply.withArgs("--wait", "--timeout=1s").allowingExitCode1())
	b.printRow("200 tenants: queries before the change", counter.formatAndReset(), "at most 8 at once")
	deploy(1)
	b.run(apply.withArgs("--wait", "--timeout=2m"))
	b.printRow("200 tenants: queries after it", counter.formatAndReset(), "at most 8 at once")

	idle := apply.withArgs("--rollback-on-failure")
	counts := fmt.Sprint(b.countRequests(idle), " and ", b.countRequests(idle.withArgs("--config=plain.yaml")))
	b.printRow("no change: requests with the check, and without", counts, "equal")
	b.printRow("no change: queries", counter.formatAndReset(), "none")
}

// markRolledOut stands in for the controllers, once the pod with the number has replaced the one before it.
func (b *bench) markRolledOut(tenant string, podNumber int) {
	const status = `{"status":{"observedGeneration":%d,"replicas":1,"updatedReplicas":1,"readyReplicas":1,"availableReplicas":1}}`
	if podNumber > 0 {
		earlier := testenv.Ref{Resource: "pods", Namespace: tenant, Name: fmt.Sprint("sp-back-6e1-", podNumber-1)}
		b.recordError(b.cluster.Delete(b.ctx, earlier))
	}
	deployment := testenv.Ref{Resource: "deployments", Namespace: tenant, Name: "sp-back"}
	b.recordError(b.cluster.Patch(b.ctx, deployment, fmt.Sprintf(status, podNumber+1), "status"))
}
