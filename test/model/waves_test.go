package model

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/tiersecret/kubectl-tiersecret/test/canary"
	"github.com/tiersecret/kubectl-tiersecret/test/kubelet"
	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

const (
	waveOperationsPerSeed = 10
	// maxExposedCount is the size of the first wave, and one extra canary.
	maxExposedCount = 2
)

// waveModel is a fleet with waves and pods. The tenants at the indexes 2 and 4 are always healthy, so each of the later
// waves has one that can be an extra canary.
type waveModel struct {
	*fixture

	random     *rand.Rand
	valueCount int
	// documents has each source's current keys, by the source's name.
	documents map[string]map[string]string
	// withdraw returns the shared source to its version before the last save. It is nil unless that save was bad.
	withdraw        func()
	badSharedValues []string

	// mutex guards the fields below, which the stand-in for Argo CD uses.
	mutex     sync.Mutex
	workloads map[string]*workload
}

// workload is a tenant's only Deployment. applied is its last manifest.
type workload struct {
	replicas       int
	image, applied string
}

// TestWavesModel saves good and bad values, withdraws versions, breaks images and removes replicas, with a run in waves
// after each step.
func TestWavesModel(t *testing.T) {
	servers := startEnvironment(t, testenv.Options{Controllers: true})
	runSeeds(t, 2, func(t *testing.T, seed uint64) {
		t.Helper()
		m := newWaveModel(t, servers, seed)
		defer m.logSteps("TestWavesModel", seed)
		for range waveOperationsPerSeed {
			pickElement(m.random, []func(){
				m.saveGoodShared, m.saveBadShared, m.saveBadShared, m.withdrawShared, m.saveOwn, m.changeWorkload, m.changeWorkload,
			})()
			m.deliverAndVerify()
		}
		m.requireConvergence()
	})
}

func newWaveModel(t *testing.T, servers *environment, seed uint64) *waveModel {
	t.Helper()
	m := &waveModel{
		fixture:   newEmptyFixture(t, servers, deliveryPlugin, seed),
		random:    rand.New(rand.NewPCG(seed, 1)),
		documents: map[string]map[string]string{},
		workloads: map[string]*workload{},
	}
	m.save(sharedSecretName, "shared0", "")
	for index := range 5 {
		name := fmt.Sprintf("t%d-%d", index, seed)
		m.createTenant(name)
		m.createApp(name, "web")
		m.save(name, "own", "")
		m.workloads[name] = &workload{replicas: 1, image: "web:1"}
	}
	const config = "sources: ['aws-sm://%s', 'aws-sm://{tenant}']\nrepo: tenants/{tenant}\ntenantFolders: tenants/{tenant}\n" +
		"argocd: {namespace: %s}\nrollout: {bakeTime: 0s, waves: [{tenants: [%s]}, {tenants: [%s, %s]}, {percent: 100}]}\n"
	names := m.tenantNames
	m.writeFile("tiersecret.yaml", fmt.Sprintf(config, sharedSecretName, m.argo.namespace, names[0], names[1], names[2]))
	ctx, cancel := context.WithCancel(t.Context())
	var agent sync.WaitGroup
	t.Cleanup(func() { cancel(); agent.Wait() })
	agent.Go(func() { wait.UntilWithContext(ctx, m.syncWorkloads, 200*time.Millisecond) })
	m.runExpecting(exitOK, "apply", "--all")
	return m
}

// syncWorkloads stands in for Argo CD's sync and for the kubelet. The next call repeats whatever fails.
func (m *waveModel) syncWorkloads(ctx context.Context) {
	const manifest = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: %d,
  selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}, annotations: {saas/tier-secret-hash: %q}},
  spec: {containers: [{name: web, image: %q, env: [{name: %[4]s, valueFrom: {secretKeyRef: {name: %[5]s, key: %[4]s}}}]}]}}}}`
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for name, w := range m.workloads {
		rendered := m.argo.getRendered(name, "web")
		text := fmt.Sprintf(manifest, w.replicas, rendered.Hash, w.image, dataKey, rendered.Secret)
		if rendered.Secret != "" && text != w.applied && m.cluster.Apply(ctx, name, text) == nil {
			w.applied = text
		}
		_ = kubelet.SyncPods(ctx, m.core, name)
	}
}

// save gives the key a value that no other save has, and returns it.
func (m *waveModel) save(name, key, marker string) string {
	m.valueCount++
	value := fmt.Sprintf("%s-%03d%s", canary.Marker, m.valueCount, marker)
	m.logStep("save %s: %s = %s", name, key, value)
	document := map[string]string{}
	maps.Copy(document, m.documents[name])
	document[key], m.documents[name] = value, document
	encoded, err := json.Marshal(document, json.Deterministic(true))
	m.requireNoError(err)
	m.sandbox.Store.PutString(name, string(encoded))
	return value
}

func (m *waveModel) pickSharedKey() string { return fmt.Sprint("shared", m.random.IntN(2)) }

func (m *waveModel) saveGoodShared() {
	m.save(sharedSecretName, m.pickSharedKey(), "")
	m.withdraw = nil
}

func (m *waveModel) saveBadShared() {
	key, earlier := m.pickSharedKey(), m.documents[sharedSecretName]
	if isBad(earlier[key]) { // a withdrawal would make the earlier bad value a new attempt
		m.saveGoodShared()
		return
	}
	encoded, err := json.Marshal(earlier, json.Deterministic(true))
	m.requireNoError(err)
	earlierID := m.sandbox.Store.PutString(sharedSecretName, string(encoded))
	value := m.save(sharedSecretName, key, kubelet.MarkerCrash)
	m.badSharedValues = append(m.badSharedValues, value)
	m.withdraw = func() {
		m.logStep("withdraw %s", value)
		m.requireNoError(m.sandbox.Store.SetStage(sharedSecretName, "AWSCURRENT", earlierID))
		m.documents[sharedSecretName], m.withdraw = earlier, nil
	}
}

func (m *waveModel) withdrawShared() {
	if m.withdraw == nil {
		m.saveGoodShared()
	} else {
		m.withdraw()
	}
}

func (m *waveModel) pickUnreliableTenant() string {
	return m.tenantNames[pickElement(m.random, []int{0, 0, 1, 3})]
}

func (m *waveModel) saveOwn() {
	m.save(m.pickUnreliableTenant(), "own", pickElement(m.random, []string{"", kubelet.MarkerCrash}))
}

func (m *waveModel) changeWorkload() {
	next := pickElement(m.random, []workload{
		{replicas: 0, image: "web:1"}, {replicas: 1, image: "web" + kubelet.TagBroken}, {replicas: 1, image: "web:2"},
	})
	m.setWorkload(m.pickUnreliableTenant(), next)
}

// setWorkload returns when the kubelet has reported on the workload's new pod.
func (m *waveModel) setWorkload(name string, next workload) {
	m.logStep("deploy %s: %d replicas of %s", name, next.replicas, next.image)
	m.mutex.Lock()
	m.workloads[name] = &next
	m.mutex.Unlock()
	m.requireNoError(testenv.WaitUntil(m.t.Context(), func(ctx context.Context) error {
		pods, err := m.core.Pods(name).List(ctx, metav1.ListOptions{})
		isReported := func(pod corev1.Pod) bool {
			return pod.Spec.Containers[0].Image == next.image && len(pod.Status.ContainerStatuses) > 0
		}
		if err == nil && (next.replicas == 0 && len(pods.Items) > 0 || next.replicas > 0 && !slices.ContainsFunc(pods.Items, isReported)) {
			err = errors.New("the pods are outdated")
		}
		return err
	}))
}

func isBad(value string) bool { return strings.HasSuffix(value, kubelet.MarkerCrash) }

// deliverAndVerify checks how far each bad shared value has ever got, and what is held.
func (m *waveModel) deliverAndVerify() {
	result := m.run(nil, []string{"apply", "--all", "--timeout=1m"})
	for _, value := range m.badSharedValues {
		exposed := slices.DeleteFunc(slices.Clone(m.tenantNames), func(name string) bool {
			values := slices.Collect(maps.Values(m.readAppSecrets(name)))
			return !slices.ContainsFunc(values, func(data []byte) bool { return bytes.Contains(data, []byte(value)) })
		})
		if len(exposed) > maxExposedCount {
			m.t.Fatalf("%s has reached %q, after %s", value, exposed, result)
		}
	}
	for name, keys := range m.readHeldKeys() {
		for _, key := range keys {
			if !isBad(cmp.Or(m.documents[name][key], m.documents[sharedSecretName][key])) {
				m.t.Fatalf("%s holds the good value of %s, after %s", name, key, result)
			}
		}
	}
}

func (m *waveModel) readHeldKeys() map[string][]string {
	var report struct {
		Tenants []struct {
			Tenant string `json:"tenant"`
			Holds  []struct {
				Keys []string `json:"keys"`
			} `json:"holds"`
		} `json:"tenants"`
	}
	m.requireNoError(json.Unmarshal([]byte(m.run(nil, []string{"diff", "--all"}).stdout), &report))
	keys := map[string][]string{}
	for _, tenant := range report.Tenants {
		for _, hold := range tenant.Holds {
			keys[tenant.Tenant] = append(keys[tenant.Tenant], hold.Keys...)
		}
	}
	return keys
}

// requireConvergence repairs every value and workload, after which one run must bring each tenant up to date.
func (m *waveModel) requireConvergence() {
	m.save(sharedSecretName, "shared0", "")
	m.save(sharedSecretName, "shared1", "")
	for _, name := range m.tenantNames {
		m.save(name, "own", "")
		m.setWorkload(name, workload{replicas: 1, image: "web:2"})
	}
	m.runExpecting(exitOK, "apply", "--all", "--timeout=1m")
	m.runExpecting(exitOK, "status", "--all", "--wait")
	m.runWithoutWrites(exitOK, "apply", "--all")
}
