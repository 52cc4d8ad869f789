package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/test/proxy"
	"github.com/tiersecret/kubectl-tiersecret/test/sample"
	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

const operatorTenantCount = 50

const secretStore = `
apiVersion: external-secrets.io/v1
kind: ClusterSecretStore
metadata: {name: aws}
spec: {provider: {aws: {service: SecretsManager, region: ` + testenv.Region + `}}}
`

// externalSecretTemplate takes the tenant, the app and a round number, whose change makes the operator refresh the
// Secret.
const externalSecretTemplate = `
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: %[2]s, namespace: %[1]s, annotations: {round: "%[3]d"}}
spec:
  refreshInterval: 1h
  secretStoreRef: {kind: ClusterSecretStore, name: aws}
  data: [{secretKey: document, remoteRef: {key: %[1]s}}]
  target:
    name: %[2]s
    template:
      data:
        ` + dataKey + `: >-
          {{- $document := fromJson .document }}{{ $value := omit $document "_perApp" }}
          {{- range $apps, $block := get $document "_perApp" }}
          {{- if has %[2]q (splitList ", " $apps) }}{{ $value = mergeOverwrite $value $block }}{{ end }}
          {{- end }}{{ toJson $value }}
`

// operatorRound is the cost of one refresh of every ExternalSecret.
type operatorRound struct {
	duration             time.Duration
	readCount, megabytes int
}

// measureOperator lets both products serve the same tenants from the same sources.
func (b *bench) measureOperator() {
	if b.peers.operator == "" {
		b.printRow("omitted: -external-secrets is not given", "", "")
		return
	}
	definitions, err := os.ReadFile(b.peers.operatorCRDs)
	b.recordError(err)
	b.recordError(b.cluster.InstallCRDs(b.ctx, string(definitions)))
	b.recordError(b.cluster.Apply(b.ctx, "", secretStore))
	dir, tenants := b.createTenant("fleet", sample.DefaultAppCount), b.createTenants("tenant", operatorTenantCount)
	apply := b.newFleetJob(dir, tenants)
	b.createRevisions(apply, tenants...)
	b.runOperatorRound(tenants, 1)

	idle := b.runOperatorRound(tenants, 2)
	b.printRatio("50 idle: operator / apply", idle.duration, b.measureMedians(15, apply)[0], "at least 70")
	b.printRow(
		"50 idle: memory of the two",
		fmt.Sprint(idle.megabytes, " and ", b.measurePeakMegabytes(apply), " MB"),
		"at least 6 times",
	)
	b.printRow("50 idle: the operator's source reads", fmt.Sprint(idle.readCount), "")
	applyDuration := b.measureMeans(6, b.withNewVersion(apply, tenants...))[0]
	b.printRatio("50 changed: operator / apply", b.runOperatorRound(tenants, 3).duration, applyDuration, "at least 6")

	comparedCount := 0
	for _, tenant := range tenants {
		// The shared manifests name another namespace, so render needs the tenant's own.
		ownDir := filepath.Join(b.Home, tenant)
		b.recordError(
			sample.Tenant{Name: tenant, AppCount: sample.DefaultAppCount, Kind: sample.Deployment}.WriteFiles(ownDir),
		)
		for _, name := range listSecretNames(b.run(b.newProductJob(ownDir, "render", tenant))) {
			app := parseAppName(tenant, name)
			b.assertEqualValues(name, b.readValue(tenant, name), b.readValue(tenant, app))
			comparedCount++
		}
	}
	b.printRow(
		"Secrets with equal values", fmt.Sprint(comparedCount), fmt.Sprint(operatorTenantCount*sample.DefaultAppCount),
	)
}

// runOperatorRound starts the operator with a pending refresh of every ExternalSecret, and stops it afterwards. The
// duration is from the first source read to the read that makes one per ExternalSecret, so it omits the start-up, any
// retries and the last writes.
func (b *bench) runOperatorRound(tenants []string, round int) operatorRound {
	apps := sample.Tenant{AppCount: sample.DefaultAppCount}.ListApps()
	secretCount := len(tenants) * len(apps)
	b.createObjects("", secretCount, func(i int) string {
		return fmt.Sprintf(externalSecretTemplate, tenants[i/len(apps)], apps[i%len(apps)], round)
	})
	previousVersions, err := b.listSyncedVersions(b.ctx)
	if b.recordError(err); b.err != nil {
		return operatorRound{}
	}
	var mutex sync.Mutex
	var readTimes []time.Time
	b.Recorder.SetHook(func(exchange *proxy.Exchange) {
		if mutex.Lock(); exchange.Request.Verb == "GetSecretValue" {
			readTimes = append(readTimes, time.Now())
		}
		mutex.Unlock()
	})
	defer b.Recorder.SetHook(nil)
	process, pid := b.startOperator()
	if b.err != nil {
		return operatorRound{}
	}
	defer process.Stop()
	// One wait per tenant, so that the timeout limits a stall and not the whole round. These waits cost the API server
	// nothing.
	for expected := len(apps); expected <= secretCount && b.err == nil; expected += len(apps) {
		b.recordError(process.WaitUntil(b.ctx, func(context.Context) error {
			mutex.Lock()
			defer mutex.Unlock()
			if len(readTimes) < expected {
				return fmt.Errorf("the operator made %d source reads, expected %d", len(readTimes), secretCount)
			}
			return nil
		}))
	}
	b.recordError(
		process.WaitUntil(b.ctx, func(ctx context.Context) error { return b.checkRefreshed(ctx, previousVersions) }),
	)
	kilobytes, err := strconv.Atoi(
		strings.TrimSpace(b.run(job{dir: b.Home, args: []string{"ps", "-o", "rss=", "-p", strconv.Itoa(pid)}})),
	)
	if b.recordError(err); b.err != nil {
		return operatorRound{}
	}
	mutex.Lock()
	defer mutex.Unlock()
	return operatorRound{
		duration:  readTimes[secretCount-1].Sub(readTimes[0]),
		readCount: len(readTimes),
		megabytes: kilobytes * 1024 / 1e6,
	}
}

// startOperator gives it the product's parallelism, no client-side rate limit and no listener.
func (b *bench) startOperator() (process *testenv.Process, pid int) {
	cmd := b.NewCommand(
		b.ctx,
		b.Home,
		b.peers.operator,
		"--concurrent=16",
		"--client-qps=-1",
		"--metrics-addr=0",
		"--live-addr=0",
		"--loglevel=error",
	)
	for _, variable := range b.Env {
		if url, found := strings.CutPrefix(variable, "AWS_ENDPOINT_URL="); found {
			cmd.Env = append(cmd.Env, "AWS_SECRETSMANAGER_ENDPOINT="+url, "AWS_STS_ENDPOINT="+url)
		}
	}
	process, err := testenv.StartProcess(cmd, filepath.Join(b.Home, "operator.log"))
	if b.recordError(err); err != nil {
		return nil, 0
	}
	return process, cmd.Process.Pid
}

// listSyncedVersions returns a line for each ExternalSecret, which changes when the operator has refreshed its Secret.
func (b *bench) listSyncedVersions(ctx context.Context) ([]string, error) {
	text, err := b.cluster.Query(
		ctx,
		testenv.Ref{Resource: "externalsecrets"},
		`{range .items[*]}{.metadata.uid}={.status.syncedResourceVersion}{"\n"}{end}`,
	)
	return strings.Fields(text), err
}

func (b *bench) checkRefreshed(ctx context.Context, previousVersions []string) error {
	versions, err := b.listSyncedVersions(ctx)
	index := slices.IndexFunc(
		versions,
		func(version string) bool { return slices.Contains(previousVersions, version) },
	)
	if index >= 0 {
		return fmt.Errorf("ExternalSecret %s is not refreshed", versions[index])
	}
	return err
}
