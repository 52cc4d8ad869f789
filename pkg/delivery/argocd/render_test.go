package argocd

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/rest"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
)

const (
	stallTimeout = 30 * time.Second

	refreshing  = `"metadata":{"name":"web","annotations":{"argocd.argoproj.io/refresh":"hard"}}`
	automated   = `"metadata":{"name":"web"},"spec":{"syncPolicy":{"automated":{}}}`
	syncStarted = automated + `,"operation":{}`
	unchanged   = automated + `,"status":{"sync":{"status":"Synced"}}`
)

// fakeServer is an API server without a network, so that it works with synctest's clock.
type fakeServer struct {
	// getMembers returns the JSON members of the named Application.
	getMembers            func(name string) string
	readCount, patchCount int
}

func (f *fakeServer) RoundTrip(r *http.Request) (*http.Response, error) {
	response := httptest.NewRecorder()
	response.Header().Set("Content-Type", "application/json")
	members := ""
	if r.Method == http.MethodGet {
		members = f.getMembers(path.Base(r.URL.Path))
		f.readCount++
	} else {
		f.patchCount++
	}
	_, err := io.WriteString(response, "{"+members+"}")
	return response.Result(), err
}

func (f *fakeServer) newSyncer(t *testing.T) *syncer {
	t.Helper()
	config := &rest.Config{Host: "http://cluster.invalid", Transport: f}
	client, err := cluster.NewPool(cluster.Options{
		Load:    func(string) (*rest.Config, string, error) { return config, "test", nil },
		Timeout: stallTimeout,
		Log:     func(string, ...any) {},
	}).GetClient("")
	if err != nil {
		t.Fatal(err)
	}
	return &syncer{client: client.ArgoCD("argocd")}
}

// waitForApplications returns the deferrals of count Applications, which are named by their index.
func (f *fakeServer) waitForApplications(t *testing.T, count int) []deferral {
	t.Helper()
	syncs := make([]*applicationSync, count)
	for index := range syncs {
		syncs[index] = &applicationSync{name: strconv.Itoa(index)}
	}
	syncer := f.newSyncer(t)
	syncer.recordProgress()
	if err := syncer.waitForRenders(t.Context(), syncs); err != nil {
		t.Fatal(err)
	}
	deferrals := make([]deferral, count)
	for index, sync := range syncs {
		deferrals[index] = sync.deferral
	}
	return deferrals
}

// newSequenceServer responds to each read with the next state, and then repeats the last.
func newSequenceServer(states []string) *fakeServer {
	server := &fakeServer{}
	server.getMembers = func(string) string { return states[min(server.readCount, len(states)-1)] }
	return server
}

func TestWaitForRendersClassifiesTheResult(t *testing.T) {
	newError := func(kind string) string { return automated + `,"status":{"conditions":[{"type":"` + kind + `"}]}` }
	const outOfSync = `,"status":{"sync":{"status":"OutOfSync"},"resources":[{"status":"OutOfSync"}]}`
	for name, testCase := range map[string]struct {
		states     []string
		expected   deferral
		patchCount int
	}{
		"a sync has started":        {[]string{refreshing, syncStarted}, "", 0},
		"a manual policy":           {[]string{`"metadata":{"name":"web"}` + outOfSync}, "", 0},
		"deleted":                   {[]string{refreshing, ""}, "", 0},
		"a warning":                 {[]string{newError("OrphanedResourceWarning")}, "", 0},
		"Git is unreachable":        {[]string{refreshing, newError("ComparisonError")}, deferralRenderError, 0},
		"an invalid spec":           {[]string{newError("InvalidSpecError")}, deferralRenderError, 0},
		"a sync window":             {[]string{automated + outOfSync}, deferralSyncWindow, 0},
		"no controller":             {[]string{refreshing}, deferralUnrendered, 0},
		"already deployed":          {[]string{unchanged}, "", 1},
		"a cleared error, repeated": {[]string{unchanged, newError("ComparisonError")}, deferralRenderError, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			server := newSequenceServer(testCase.states)
			actual := server.waitForApplications(t, 1)[0]
			if actual != testCase.expected || server.patchCount != testCase.patchCount {
				t.Errorf("%s: got %q after %d patches", name, actual, server.patchCount)
			}
		})
	}
}

func TestWaitForRendersContinuesWhileThereIsProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const applicationCount, renderTime = 19, 10 * time.Second
		start := time.Now()
		server := &fakeServer{getMembers: func(name string) string {
			index, _ := strconv.Atoi(name) // the first never completes, and the others do in reverse order
			if index == 0 || time.Since(start) < time.Duration(applicationCount-index)*renderTime {
				return refreshing
			}
			return syncStarted
		}}
		actual := server.waitForApplications(t, applicationCount)
		expected := append([]deferral{deferralUnrendered}, make([]deferral, applicationCount-1)...)
		if !slices.Equal(actual, expected) {
			t.Errorf("got %q", actual)
		}
		elapsed := time.Since(start)
		maxReadCount := 2*applicationCount + int(elapsed/maxRenderPollDelay)
		if elapsed > applicationCount*renderTime+stallTimeout || server.readCount > maxReadCount {
			t.Errorf("the wait took %s and %d reads", elapsed, server.readCount)
		}
	})
}

func TestRequestSyncWaitsOnlyForASyncThatIsAboutToEnd(t *testing.T) {
	newSync := func(phase, message string) string {
		return syncStarted + fmt.Sprintf(`,"status":{"operationState":{"phase":%q,"message":%q}}`, phase, message)
	}
	const awaitsHealth = "waiting for healthy state of apps/Deployment/web"
	for members, expected := range map[string]deferral{
		syncStarted: "",
		newSync("Running", "one or more tasks are running"):            "",
		newSync("Terminating", awaitsHealth):                           "",
		newSync("Running", awaitsHealth):                               deferralSyncing,
		newSync("Running", "waiting for completion of hook /Pod/test"): deferralSyncing,
		newSync("Running", "Sync operation blocked by sync window"):    deferralSyncing,
	} {
		synctest.Test(t, func(t *testing.T) {
			syncer := newSequenceServer([]string{members, automated}).newSyncer(t)
			application, err := syncer.client.GetApplication(t.Context(), "web")
			if err != nil {
				t.Fatal(err)
			}
			actual, err := syncer.requestSync(t.Context(), application)
			if actual != expected || err != nil {
				t.Errorf("%s: got %q and %v, expected %q", members, actual, err, expected)
			}
		})
	}
}
