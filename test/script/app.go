package script

import (
	"net/http/httptest"

	"github.com/rogpeppe/go-internal/testscript"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/tiersecret/kubectl-tiersecret/test/testapp"
)

func startApp(ts *testscript.TestScript, args []string) {
	ValidateArgs(ts, args, "NS...")
	client, err := coreclient.NewForConfig(GetState(ts).Suite.Cluster.Admin.NewRESTConfig())
	ts.Check(err)
	server := httptest.NewServer(testapp.App{Client: client, Namespaces: args}.NewHandler())
	ts.Defer(server.Close)
	ts.Setenv("APP", server.Listener.Addr().String())
}
