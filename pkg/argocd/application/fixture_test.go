package application

import (
	"encoding/json/v2"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
)

const automated = `"spec":{"syncPolicy":{"automated":{}}}`

func parseApplication(t *testing.T, members string) cluster.Application {
	t.Helper()
	var application cluster.Application
	if err := json.Unmarshal([]byte("{"+members+"}"), &application); err != nil {
		t.Fatal(err)
	}
	return application
}

// newClient returns a client for the tenant t, with Git delivery. respond returns the status code and the JSON body.
func newClient(t *testing.T, respond func(r *http.Request) (int, string)) Client {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		code, body := respond(r)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(code)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	pool := cluster.NewPool(cluster.Options{
		Load:    func(string) (*rest.Config, string, error) { return &rest.Config{Host: server.URL}, "test", nil },
		Timeout: time.Minute,
		Log:     func(string, ...any) {},
	})
	return Client{Clusters: pool, Tenant: config.Tenant{Name: "t", Namespace: "t"}}
}
