package model

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tiersecret/kubectl-tiersecret/test/canary"
	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

const (
	// keepRevisions is low, so that rollbacks also need Secrets that were pruned.
	keepRevisions = 2
	// unmanagedSuffix names a Secret that matches the naming scheme, but has no tiersecret labels.
	unmanagedSuffix = "-foreign-info"
)

// deliveryMode is how hashes reach the workloads.
type deliveryMode int

const (
	deliveryGit deliveryMode = iota
	deliveryPlugin
)

// fixture is the namespaces, the checkout and the fake AWS of one seed.
type fixture struct {
	*environment

	t           *testing.T
	delivery    deliveryMode
	tenantNames []string
	sandbox     *testenv.Sandbox
	checkout    string
	remote      string      // set only for deliveryGit
	argo        *fakeArgoCD // set only for deliveryPlugin
	// unmanagedVersions maps each tenant to the resourceVersion of its unmanaged Secret.
	unmanagedVersions map[string]string

	steps      []string
	lastResult runResult
}

// newEmptyFixture returns a fixture without tenants or a config.
func newEmptyFixture(t *testing.T, servers *environment, delivery deliveryMode, seed uint64) *fixture {
	t.Helper()
	sandbox, err := servers.cluster.NewSandbox()
	requireNoError(t, err)
	t.Cleanup(func() { requireNoError(t, sandbox.Close()) })
	sandbox.Env = append(sandbox.Env, "TMPDIR="+sandbox.Home)
	f := &fixture{
		environment: servers, t: t, delivery: delivery, sandbox: sandbox,
		checkout: filepath.Join(sandbox.Home, "checkout"), unmanagedVersions: map[string]string{},
	}
	if delivery == deliveryPlugin {
		f.argo = newFakeArgoCD(t, servers, fmt.Sprint("argocd-", seed))
	}
	return f
}

func newFixture(t *testing.T, servers *environment, delivery deliveryMode, seed uint64) *fixture {
	t.Helper()
	f := newEmptyFixture(t, servers, delivery, seed)
	for _, name := range []string{"acme", "globex", "initech"} {
		f.createTenant(fmt.Sprint(name, "-", seed))
	}
	config := fmt.Sprintf(`sources:
- aws-sm://%s
- aws-sm://{tenant}
- {url: "aws-sm://%s{tenant}", map: {%s: password}}
repo: tenants/{tenant}
tenantFolders: tenants/{tenant}
keepRevisions: %d
`, sharedSecretName, rdsPrefix, rotatingPath, keepRevisions)
	if delivery == deliveryPlugin {
		config += fmt.Sprintf("argocd: {namespace: %s}\n", f.argo.namespace)
	}
	f.writeFile("tiersecret.yaml", config)
	if delivery == deliveryGit {
		var err error
		f.remote, err = f.sandbox.NewRemote(t.Context(), f.checkout)
		requireNoError(t, err)
	}
	return f
}

func (f *fixture) createTenant(name string) {
	f.requireNoError(f.cluster.CreateNamespace(f.t.Context(), name))
	unmanaged := &corev1.Secret{Name: name + unmanagedSuffix, StringData: map[string]string{dataKey: canary.Marker}}
	created, err := f.core.Secrets(name).Create(f.t.Context(), unmanaged, metav1.CreateOptions{})
	f.requireNoError(err)
	f.unmanagedVersions[name] = created.ResourceVersion
	f.tenantNames = append(f.tenantNames, name)
}

func (f *fixture) createApp(tenantName, app string) {
	f.writeFile(getManifestPath(tenantName, app), renderManifest(app))
	if f.delivery == deliveryPlugin {
		f.requireNoError(f.argo.createApplication(f.t.Context(), tenantName, app))
	}
}

func (f *fixture) createPod(tenantName, app, secret string) {
	variables := []corev1.EnvFromSource{{SecretRef: &corev1.SecretEnvSource{Name: secret}}}
	containers := []corev1.Container{{Name: app, Image: app, EnvFrom: variables}}
	pod := &corev1.Pod{Name: app, Spec: corev1.PodSpec{Containers: containers}}
	_, err := f.core.Pods(tenantName).Create(f.t.Context(), pod, metav1.CreateOptions{})
	f.requireNoError(err)
}

func (f *fixture) deletePods(tenantName string) {
	pods := f.core.Pods(tenantName)
	f.requireNoError(pods.DeleteCollection(f.t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
}

func (f *fixture) deleteManagedSecrets(tenantName string) {
	managed := metav1.ListOptions{FieldSelector: "metadata.name!=" + tenantName + unmanagedSuffix}
	f.requireNoError(f.core.Secrets(tenantName).DeleteCollection(f.t.Context(), metav1.DeleteOptions{}, managed))
}

func (f *fixture) writeFile(name, text string) {
	path := filepath.Join(f.checkout, name)
	f.requireNoError(os.MkdirAll(filepath.Dir(path), 0o755))
	f.requireNoError(os.WriteFile(path, []byte(text), 0o644))
}

// pushFiles commits and pushes the new files, if the fleet has a remote.
func (f *fixture) pushFiles() {
	if f.delivery == deliveryGit {
		f.runGit("add", "--all")
		f.runGit("commit", "--message", "Add apps")
		f.runGit("push")
	}
}

// getRemoteHead returns the commit of the remote branch, or "" if the fleet has no remote.
func (f *fixture) getRemoteHead() string {
	if f.delivery != deliveryGit {
		return ""
	}
	return strings.TrimSpace(f.runGit("--git-dir", f.remote, "rev-parse", "main"))
}

func (f *fixture) runGit(args ...string) string {
	f.t.Helper()
	output, err := f.sandbox.RunGit(f.t.Context(), f.checkout, args...)
	f.requireNoError(err)
	return output
}

func (f *fixture) logStep(format string, args ...any) {
	f.steps = append(f.steps, "    "+fmt.Sprintf(format, args...))
}

// logSteps is deferred, so that it also runs after a fatal failure.
func (f *fixture) logSteps(test string, seed uint64) {
	if f.t.Failed() || testing.Verbose() {
		f.t.Logf("the steps of -seed %d -run '%s/^%[1]d$':\n%[3]s", seed, test, strings.Join(f.steps, "\n"))
	}
}

func (f *fixture) requireNoError(err error) {
	f.t.Helper()
	requireNoError(f.t, err)
}

func getManifestPath(tenantName, app string) string {
	return fmt.Sprintf("tenants/%s/apps/%s/deployment.yaml", tenantName, app)
}

func renderManifest(app string) string {
	return fmt.Sprintf(`# This comment must survive every edit.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: %[1]s
spec:
  selector:
    matchLabels: {app: %[1]s}
  template:
    metadata:
      labels: {app: %[1]s}
    spec:
      containers:
      - name: %[1]s
        image: registry.example.com/%[1]s:1.0
`, app)
}
