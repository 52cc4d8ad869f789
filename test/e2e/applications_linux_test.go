//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"k8s.io/client-go/rest"

	"github.com/tiersecret/kubectl-tiersecret/pkg/argocd/application"
	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
	"github.com/tiersecret/kubectl-tiersecret/test/script"
)

// listApplicationCommands returns commands that each take one step of a verification, so that a script can observe
// Argo CD between the steps. DELIVERY is git or plugin:
//
//	describe-application DELIVERY TENANT NAME   prints the status.Application
//	terminate-sync DELIVERY TENANT NAME         takes deployment/web to have the rejected value, and prints isBlocking
func listApplicationCommands() map[string]script.Command {
	return map[string]script.Command{
		"describe-application": script.DisallowNegation(describeApplication),
		"terminate-sync":       script.DisallowNegation(terminateSync),
	}
}

func describeApplication(ts *testscript.TestScript, args []string) {
	script.ValidateArgs(ts, args, "DELIVERY TENANT NAME")
	listValues := func(context.Context) ([]payload.Payload, error) { return nil, nil }
	client := newApplicationClient(ts, args[0], args[1])
	summary, err := client.Describe(script.GetState(ts).Context, args[2], time.Time{}, listValues)
	ts.Check(err)
	fmt.Fprintf(ts.Stdout(), "%+v\n", summary)
}

func terminateSync(ts *testscript.TestScript, args []string) {
	script.ValidateArgs(ts, args, "DELIVERY TENANT NAME")
	workload := workloadstate.Ref{Kind: "Deployment", Name: "web"}
	hasRejectedValue := func(context.Context) (bool, error) { return true, nil }
	client := newApplicationClient(ts, args[0], args[1])
	isBlocking, err := client.TerminateSync(script.GetState(ts).Context, args[2], workload, hasRejectedValue)
	ts.Check(err)
	fmt.Fprintln(ts.Stdout(), isBlocking)
}

func newApplicationClient(ts *testscript.TestScript, delivery, tenantName string) application.Client {
	tenant := config.Tenant{Name: tenantName, Namespace: tenantName}
	if delivery == "plugin" {
		tenant.ArgoCD = &config.ArgoCD{Namespace: "argocd", PublishAs: tenantName}
	}
	admin := script.GetState(ts).Suite.Cluster.Admin
	pool := cluster.NewPool(cluster.Options{
		Load:    func(string) (*rest.Config, string, error) { return admin.NewRESTConfig(), "test", nil },
		Timeout: 30 * time.Second,
		Log:     func(string, ...any) {},
	})
	return application.Client{Clusters: pool, Tenant: tenant}
}
