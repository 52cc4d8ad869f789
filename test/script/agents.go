package script

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/test/kubelet"
)

const agentInterval = 200 * time.Millisecond

// startAgents ignores errors, as a controller would: each pass retries, and the script's assertions see the result.
func startAgents(ts *testscript.TestScript, args []string) {
	ValidateArgs(ts, args, "SCRIPT NS...")
	state := GetState(ts)
	client, err := coreclient.NewForConfig(state.Suite.Cluster.Admin.NewRESTConfig())
	ts.Check(err)
	ctx, cancel := context.WithCancel(state.Context)
	var agents sync.WaitGroup
	ts.Defer(func() {
		cancel()
		agents.Wait()
	})
	scriptPath := ts.MkAbs(args[0])
	env := append(
		[]string{"WORK=" + ts.Getenv("WORK"), "REMOTE=" + ts.Getenv("REMOTE"), "PATH=" + os.Getenv("PATH")},
		state.Env...)
	applied := map[string]string{}
	agents.Go(func() {
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			for _, namespace := range args[1:] {
				render := exec.CommandContext(ctx, "sh", scriptPath, namespace)
				version := readPublishedVersion(ctx, client, namespace)
				render.Env = append(slices.Clone(env), "PUBLISHED_VERSION="+version)
				if manifests, err := render.Output(); err == nil && string(manifests) != applied[namespace] &&
					state.Suite.Cluster.Apply(ctx, namespace, string(manifests)) == nil {
					applied[namespace] = string(manifests)
				}
				if !state.Suite.HasKubelet {
					_ = kubelet.SyncPods(ctx, client, namespace)
				}
			}
		}, agentInterval)
	})
}

// readPublishedVersion returns the resourceVersion of the tenant's published ConfigMap, or "".
func readPublishedVersion(ctx context.Context, client coreclient.CoreV1Interface, tenant string) string {
	configMap, err := client.ConfigMaps(naming.PublishedNamespace).Get(ctx, tenant, metav1.GetOptions{})
	if err != nil {
		return ""
	}
	return configMap.ResourceVersion
}
