//go:build e2e

package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tiersecret/kubectl-tiersecret/test/proxy"
	"github.com/tiersecret/kubectl-tiersecret/test/script"
	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

// TestRollouts runs testdata/rollouts/*.txtar under Argo Rollouts' own controller.
// In addition to the commands of package script, they have:
//
//	mark-pods-ready NS N      waits for N pending pods, and marks them ready as a kubelet would
//	wait-for-watch            waits until a background `status --wait` has listed once and started a watch
//	$promote, $abort, $retry  the status patches that `kubectl argo rollouts` sends
//
// A script applies its Service once: doing so again would reset the selector, and the controller would skip the pause.
// The controller serves metrics and health on every address, so all of it runs in a network namespace.
func TestRollouts(t *testing.T) {
	buildDirectory, err := testenv.BuildRollouts(t.Context())
	requireNoError(t, err)
	if !isIsolated() {
		// Download and build first: the namespace has no network.
		requireNoError(t, testenv.BuildServers(t.Context(), testenv.Options{Controllers: true}))
		_, err = testenv.BuildProduct(t.Context(), t.TempDir())
		requireNoError(t, err)
		rerunIsolated(t)
		return
	}
	configureLinuxNamespaces(t)

	suite := script.NewSuite(t)
	startRollouts(t, suite.Cluster, buildDirectory)
	suite.Env = []string{
		`promote={"status":{"pauseConditions":null}}`,
		`abort={"status":{"abort":true}}`,
		`retry={"status":{"abort":false}}`,
	}
	suite.Commands = map[string]script.Command{
		"mark-pods-ready": script.DisallowNegation(markPodsReady),
		"wait-for-watch":  script.DisallowNegation(waitForWatch),
	}
	suite.Run(t, filepath.Join("testdata", "rollouts"), *update)
}

func startRollouts(t *testing.T, cluster *testenv.Cluster, buildDirectory string) {
	t.Helper()
	crds, err := filepath.Glob(filepath.Join(buildDirectory, "crds", "*-crd.yaml"))
	requireNoError(t, err)
	for _, path := range crds {
		crd, err := os.ReadFile(path)
		requireNoError(t, err)
		requireNoError(t, cluster.Apply(t.Context(), "", string(crd)))
	}
	ports, dir := findFreePorts(t, 2), t.TempDir()
	requireNoError(t, cluster.Admin.WriteKubeconfig(filepath.Join(dir, "kubeconfig")))
	controller := startServer(
		t,
		dir,
		"rollouts",
		[]string{"AWS_EC2_METADATA_DISABLED=true"},
		filepath.Join(buildDirectory, "rollouts-controller"),
		"--kubeconfig=kubeconfig",
		"--leader-elect=false",
		"--healthzPort="+ports[0],
		"--metricsPort="+ports[1],
	)
	requireNoError(t, controller.WaitUntil(t.Context(), testenv.NewPortCheck(ports[0])))
}

func markPodsReady(ts *testscript.TestScript, args []string) {
	script.ValidateArgs(ts, args, "NS N")
	state := script.GetState(ts)
	cluster, pods := state.Suite.Cluster, testenv.Ref{Resource: "pods", Namespace: args[0]}
	var pending []string
	ts.Check(testenv.WaitUntil(state.Context, func(ctx context.Context) error {
		names, err := cluster.Query(ctx, pods, `{.items[?(@.status.phase=="Pending")].metadata.name}`)
		if pending = strings.Fields(names); err == nil && strconv.Itoa(len(pending)) != args[1] {
			return fmt.Errorf("the pending pods are %q", pending)
		}
		return err
	}))
	for _, name := range pending {
		pod := testenv.Ref{Resource: "pods", Namespace: args[0], Name: name}
		ts.Check(
			cluster.Patch(
				state.Context,
				pod,
				`{"status":{"phase":"Running","conditions":[{"type":"Ready","status":"True"}]}}`,
				"status",
			),
		)
	}
}

// waitForWatch requires the script to call print-requests first, which clears the watches of earlier runs.
func waitForWatch(ts *testscript.TestScript, args []string) {
	script.ValidateArgs(ts, args, "")
	state := script.GetState(ts)
	ts.Check(testenv.WaitUntil(state.Context, func(context.Context) error {
		isWatch := func(r proxy.Request) bool { return strings.Contains(r.String(), "watch=true") }
		if !slices.ContainsFunc(state.Recorder.DrainRequests(), isWatch) {
			return errors.New("no watch request was recorded")
		}
		return nil
	}))
}
