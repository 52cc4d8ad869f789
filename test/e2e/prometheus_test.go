//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os/exec"
	"time"

	"github.com/prometheus/client_golang/api"
	prometheus "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/rogpeppe/go-internal/testscript"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/tiersecret/kubectl-tiersecret/test/script"
	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

func startPrometheus(ts *testscript.TestScript, args []string) {
	script.ValidateArgs(ts, args, "CONFIG")
	ctx := script.GetState(ts).Context
	ports, err := testenv.FindFreePorts(ctx, 1)
	ts.Check(err)
	address := "127.0.0.1:" + ports[0]
	cmd := exec.CommandContext(ctx, "prometheus", "--config.file="+args[0], "--web.listen-address="+address)
	cmd.Dir, cmd.Env = ts.MkAbs("."), []string{}
	server, err := testenv.StartProcess(cmd, ts.MkAbs("prometheus.log"))
	ts.Check(err)
	ts.Defer(server.Stop)
	ts.Check(server.WaitUntil(ctx, testenv.NewPortCheck(ports[0])))
	ts.Setenv("PROMETHEUS", "http://"+address)
}

func waitForSeries(ts *testscript.TestScript, args []string) {
	script.ValidateArgs(ts, args, "QUERY")
	client, err := api.NewClient(api.Config{Address: ts.Getenv("PROMETHEUS")})
	ts.Check(err)
	hasSeries := func(ctx context.Context) (bool, error) {
		value, _, _, err := prometheus.NewAPI(client).Query(ctx, args[0], time.Time{})
		return err == nil && fmt.Sprint(value) != "", nil
	}
	ts.Check(wait.PollUntilContextTimeout(script.GetState(ts).Context, time.Second, 3*time.Minute, true, hasSeries))
}
