package model

import (
	"context"
	"fmt"
	"path"
	"strings"
	"sync"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/test/proxy"
	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

const refreshAnnotation = "argocd.argoproj.io/refresh"

// fakeArgoCD renders an Application as soon as a hard refresh is requested, and never otherwise.
type fakeArgoCD struct {
	*environment

	namespace string

	mutex sync.Mutex
	// rendered maps each Application's name to the injection in its last render.
	rendered map[string]injection
}

func newFakeArgoCD(t *testing.T, servers *environment, namespace string) *fakeArgoCD {
	t.Helper()
	requireNoError(t, servers.cluster.CreateNamespace(t.Context(), namespace))
	return &fakeArgoCD{environment: servers, namespace: namespace, rendered: map[string]injection{}}
}

func formatApplicationName(tenantName, app string) string { return tenantName + "." + app }

func (a *fakeArgoCD) createApplication(ctx context.Context, tenantName, app string) error {
	return a.cluster.Apply(ctx, a.namespace, fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %s}
spec:
  source: {path: %s, plugin: {name: tiersecret}}
  destination: {namespace: %s}
  syncPolicy: {automated: {selfHeal: true}}
`, formatApplicationName(tenantName, app), path.Dir(getManifestPath(tenantName, app)), tenantName))
}

// reconcile is called after each write. It completes a refresh that the write has requested.
func (a *fakeArgoCD) reconcile(ctx context.Context, write proxy.Request) error {
	target, _, _ := strings.Cut(write.Target, "?")
	_, name, isApplication := strings.Cut(target, "/applications/")
	if !isApplication {
		return nil
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	ref := testenv.Ref{Resource: "applications.argoproj.io", Namespace: a.namespace, Name: name}
	found, err := a.cluster.Get(ctx, ref)
	if err != nil || found[0].GetAnnotations()[refreshAnnotation] != "hard" {
		return err
	}
	tenantName, app, _ := strings.Cut(name, ".")
	published, err := a.readPublishedInjections(ctx, tenantName)
	if err != nil {
		return err
	}
	a.rendered[name] = published[app]
	return a.cluster.Patch(ctx, ref, fmt.Sprintf(`{"metadata":{"annotations":{%q:null}}}`, refreshAnnotation))
}

func (a *fakeArgoCD) getRendered(tenantName, app string) injection {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.rendered[formatApplicationName(tenantName, app)]
}
