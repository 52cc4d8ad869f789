//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"net/http"
	"os/exec"

	"github.com/rogpeppe/go-internal/testscript"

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
	ts.Check(server.WaitUntil(ctx, func(ctx context.Context) error { return fetchOK(ctx, "http://"+address+"/-/ready") }))
	ts.Setenv("PROMETHEUS", "http://"+address)
}

func fetchOK(ctx context.Context, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s has the status %s", url, response.Status)
	}
	return nil
}
