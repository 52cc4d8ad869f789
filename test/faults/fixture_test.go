package faults

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

// textOutput in a command replaces the default --output=json.
const textOutput = "--output=text"

// deliveryMode is how hashes are delivered to the workloads.
type deliveryMode int

const (
	deliveryNone deliveryMode = iota
	deliveryGit
	deliveryPlugin
)

// writeScope is what a run may write for an app whose value is unchanged.
type writeScope int

const (
	writesNothing writeScope = iota
	writesMetadata
	replacesSecrets
)

// tenantOptions configures a tenantFixture.
type tenantOptions struct {
	delivery  deliveryMode
	immutable bool
	// isOnboarding means that nothing has been applied and that the namespace does not exist.
	isOnboarding bool
}

// tenantFixture is one tenant with its own namespace, source and home directory.
type tenantFixture struct {
	tenantOptions

	t       *testing.T
	tenant  string
	sandbox *testenv.Sandbox
	dir     string
	remote  string      // set only for deliveryGit
	argo    *fakeArgoCD // set only for deliveryPlugin
	// inUseSecret is the name of the Secret that a pod references.
	inUseSecret string
	// fixedNameApp stays on its fixed-name Secret although the tenant is immutable, because its value has not changed.
	fixedNameApp string
	// hasLostSecrets reports that delivered Secrets were deleted before the run under test.
	hasLostSecrets bool
	// writeScope limits what the run under test may write for unchanged values.
	writeScope writeScope
	// notifications has the bodies that the webhook got, after subscribeWebhook.
	notifications chan string
}

// newEmptyFixture returns a tenant with no cluster objects, source or files.
func newEmptyFixture(t *testing.T) *tenantFixture {
	t.Helper()
	fx := &tenantFixture{t: t, tenant: fmt.Sprintf("tenant-%05d", sharedSuite.tenantCount.Add(1))}
	var err error
	fx.sandbox, err = sharedSuite.cluster.NewSandbox()
	fx.requireNoError(err)
	t.Cleanup(func() { fx.requireNoError(fx.sandbox.Close()) })
	fx.dir = fx.createDirectory("checkout")
	fx.sandbox.Env = append(
		fx.sandbox.Env,
		"TMPDIR="+fx.createDirectory("tmp"),
		"GIT_TEMPLATE_DIR="+fx.createDirectory("template"),
	)
	return fx
}

// newFixture returns a tenant that has applied and delivered one version, and whose source and apps have changed since.
func newFixture(t *testing.T, s tenantOptions) *tenantFixture {
	t.Helper()
	fx := newEmptyFixture(t)
	fx.tenantOptions = s
	for _, app := range []string{unchangedApp, changedApp, emptiedApp} {
		fx.writeFile(getManifestPath(app), renderManifest(app))
	}
	if !s.isOnboarding {
		fx.deployFirstVersion()
	}
	fx.writeFile(getManifestPath(addedApp), renderManifest(addedApp))
	if s.delivery == deliveryGit {
		var err error
		fx.remote, err = fx.sandbox.NewRemote(t.Context(), fx.dir)
		fx.requireNoError(err)
		t.Cleanup(fx.assertNoCanaryInGitObjects)
	}
	fx.putVersion(getCurrentVersion())
	return fx
}

func (fx *tenantFixture) deployFirstVersion() {
	fx.t.Helper()
	fx.createObjects()
	fx.putVersion(getAppliedVersion())
	if fx.delivery == deliveryPlugin {
		fx.argo = newFakeArgoCD(fx)
	}
	fx.mustRun(
		"apply",
		"--apps",
		strings.Join([]string{unchangedApp, changedApp, emptiedApp, removedApp, drainingApp}, ","),
	)
	if fx.delivery == deliveryGit {
		fx.mustRun("stamp")
	}
}

// createUnmanagedSecret creates a Secret without tiersecret's labels.
func (fx *tenantFixture) createUnmanagedSecret(name, value string) {
	_, err := sharedSuite.core.Secrets(fx.tenant).Create(fx.t.Context(), &corev1.Secret{
		Name:       fx.tenant + "-" + name,
		StringData: map[string]string{dataKey: value},
	}, metav1.CreateOptions{})
	fx.requireNoError(err)
}

func (fx *tenantFixture) createObjects() {
	ctx, options := fx.t.Context(), metav1.CreateOptions{}
	_, err := sharedSuite.core.Namespaces().Create(ctx, &corev1.Namespace{Name: fx.tenant}, options)
	fx.requireNoError(err)
	fx.createUnmanagedSecret(unmanagedSecret, getAppliedVersion().formatValue("foreign"))
	fx.inUseSecret = getAppliedVersion().computeInjection(drainingApp, fx.immutable).Secret
	used := corev1.LocalObjectReference{Name: fx.tenant + "-" + fx.inUseSecret}
	_, err = sharedSuite.core.Pods(fx.tenant).Create(ctx, &corev1.Pod{
		Name: drainingApp,
		Spec: corev1.PodSpec{Containers: []corev1.Container{
			{
				Name:    drainingApp,
				Image:   drainingApp,
				EnvFrom: []corev1.EnvFromSource{{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: used}}},
			},
		}},
	}, options)
	fx.requireNoError(err)
}

func (fx *tenantFixture) deleteDrainingPod() {
	fx.requireNoError(sharedSuite.core.Pods(fx.tenant).Delete(fx.t.Context(), drainingApp, metav1.DeleteOptions{}))
	fx.inUseSecret = ""
}

func (fx *tenantFixture) isImmutable(app string) bool { return fx.immutable && app != fx.fixedNameApp }

// buildArguments adds the tenant name and the flags of its options to command.
func (fx *tenantFixture) buildArguments(command []string) []string {
	args := slices.Concat([]string{command[0], fx.tenant, "-v=10"}, command[1:])
	if command[0] != "render" && !slices.Contains(command, textOutput) {
		args = append(args, "--output=json")
	}
	args = append(args, fmt.Sprint("--immutable=", fx.immutable))
	if fx.delivery == deliveryPlugin {
		args = append(args, "--argocd", "--argocd-namespace", fx.tenant)
	}
	return args
}

// cloneCheckout returns the same tenant in another Git clone, or in a copy of the directory.
func (fx *tenantFixture) cloneCheckout() *tenantFixture {
	other := *fx
	other.dir = fx.createDirectory("other")
	if fx.delivery == deliveryGit {
		other.runGit("clone", fx.remote, ".")
		fx.t.Cleanup(other.assertNoCanaryInGitObjects)
	} else {
		fx.requireNoError(os.CopyFS(other.dir, os.DirFS(fx.dir)))
	}
	return &other
}

func (fx *tenantFixture) putVersion(v sourceVersion) {
	fx.sandbox.Store.PutString(fx.tenant, v.formatDocument())
}

func (fx *tenantFixture) readFile(name string) string {
	text, err := os.ReadFile(filepath.Join(fx.dir, name))
	fx.requireNoError(err)
	return string(text)
}

func (fx *tenantFixture) writeFile(name, text string) {
	path := filepath.Join(fx.dir, name)
	fx.requireNoError(os.MkdirAll(filepath.Dir(path), 0o755))
	fx.requireNoError(os.WriteFile(path, []byte(text), 0o644))
}

// writeAndPush writes a file, and commits and pushes it if the tenant has a remote.
func (fx *tenantFixture) writeAndPush(name, text string) {
	fx.writeFile(name, text)
	if fx.delivery == deliveryGit {
		fx.runGit("add", name)
		fx.runGit("commit", "--message", "Edit "+name)
		fx.runGit("push")
	}
}

// runGit also works in a cleanup function, after the test's context is canceled.
func (fx *tenantFixture) runGit(args ...string) string {
	fx.t.Helper()
	output, err := fx.sandbox.RunGit(context.WithoutCancel(fx.t.Context()), fx.dir, args...)
	fx.requireNoError(err)
	return output
}

func (fx *tenantFixture) createDirectory(purpose string) string {
	dir, err := os.MkdirTemp(fx.sandbox.Home, purpose+"-")
	fx.requireNoError(err)
	return dir
}

// stripTenantPrefix removes the tenant prefix from the Secret names in text.
func (fx *tenantFixture) stripTenantPrefix(text string) string {
	return strings.ReplaceAll(text, fx.tenant+"-", "")
}

func (fx *tenantFixture) requireNoError(err error) {
	fx.t.Helper()
	if err != nil {
		fx.t.Fatal(err)
	}
}
