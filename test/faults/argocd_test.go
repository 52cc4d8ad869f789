package faults

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync"

	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

const refreshAnnotation = "argocd.argoproj.io/refresh"

// fakeArgoCD simulates Argo CD for one tenant. It renders immediately on a refresh request, which exposes a refresh
// requested too early, and never otherwise, which exposes a missing refresh.
type fakeArgoCD struct {
	fixture *tenantFixture

	mutex     sync.Mutex
	rendered  map[string]injection
	refreshes map[string]int
	// refreshingApp is an app whose refresh is in progress and has already read its entry.
	refreshingApp string
}

func newFakeArgoCD(fx *tenantFixture) *fakeArgoCD {
	a := &fakeArgoCD{fixture: fx, rendered: map[string]injection{}, refreshes: map[string]int{}}
	for _, app := range listCurrentApps() {
		a.addApplication(app)
	}
	return a
}

// addApplication creates an Application and renders the currently published entry.
func (a *fakeArgoCD) addApplication(app string) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	fx := a.fixture
	fx.requireNoError(a.render(fx.t.Context(), app))
	fx.requireNoError(sharedSuite.cluster.Apply(fx.t.Context(), fx.tenant, fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %[1]s}
spec:
  source: {path: apps/%[1]s, plugin: {name: tiersecret}}
  destination: {namespace: %[2]s}
  syncPolicy: {automated: {selfHeal: true}}
`, app, fx.tenant)))
}

// beginRefresh starts a refresh that completes at the next GET of the Application. Refresh requests before then are
// lost.
func (a *fakeArgoCD) beginRefresh(app string) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.refreshingApp = app
	a.fixture.requireNoError(a.setRefreshAnnotation(a.fixture.t.Context(), app, `"normal"`))
}

// wrapAPIServer returns a handler that reconciles an Application before and after each request for it.
func (a *fakeArgoCD) wrapAPIServer(apiServer http.Handler) http.Handler {
	return http.HandlerFunc(func(writer http.ResponseWriter, r *http.Request) {
		_, app, isApplication := strings.Cut(r.URL.Path, "/applications/")
		reconcile := func(isRead bool) {
			if !isApplication {
				return
			}
			if err := a.reconcile(context.WithoutCancel(r.Context()), app, isRead); err != nil {
				a.fixture.t.Errorf("fake Argo CD: %v", err)
			}
		}
		reconcile(false) // the previous request's may not have finished, which would make the number of reads vary
		apiServer.ServeHTTP(writer, r)
		reconcile(r.Method == http.MethodGet)
	})
}

func (a *fakeArgoCD) reconcile(ctx context.Context, app string, isRead bool) error {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.refreshingApp == app {
		if !isRead {
			return nil
		}
		a.refreshingApp = ""
		return a.setRefreshAnnotation(ctx, app, "null")
	}
	found, err := sharedSuite.cluster.Get(ctx, a.getApplicationRef(app))
	if err != nil || found[0].GetAnnotations()[refreshAnnotation] != "hard" {
		return err
	}
	a.refreshes[app]++
	return errors.Join(a.render(ctx, app), a.setRefreshAnnotation(ctx, app, "null"))
}

// render is called with the mutex held.
func (a *fakeArgoCD) render(ctx context.Context, app string) error {
	entries, err := a.fixture.readPublishedEntries(ctx)
	a.rendered[app] = entries[app].injection
	return err
}

func (a *fakeArgoCD) setRefreshAnnotation(ctx context.Context, app, value string) error {
	return sharedSuite.cluster.Patch(
		ctx,
		a.getApplicationRef(app),
		fmt.Sprintf(`{"metadata":{"annotations":{%q:%s}}}`, refreshAnnotation, value),
	)
}

func (a *fakeArgoCD) getApplicationRef(app string) testenv.Ref {
	return testenv.Ref{Resource: "applications.argoproj.io", Namespace: a.fixture.tenant, Name: app}
}

func (a *fakeArgoCD) getSnapshot() (rendered map[string]injection, refreshes map[string]int) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return maps.Clone(a.rendered), maps.Clone(a.refreshes)
}
