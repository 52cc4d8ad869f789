package model

import (
	"testing"

	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

const publishedNamespace = "tiersecret"

// environment is the cluster and the binary that all seeds share.
type environment struct {
	cluster    *testenv.Cluster
	core       corev1client.CoreV1Interface
	binaryPath string
}

func startEnvironment(t *testing.T, options testenv.Options) *environment {
	t.Helper()
	binaryPath, err := testenv.BuildProduct(t.Context(), t.TempDir())
	requireNoError(t, err)
	cluster, err := testenv.StartCluster(t.Context(), options)
	requireNoError(t, err)
	t.Cleanup(func() { requireNoError(t, cluster.Stop()) })
	core, err := corev1client.NewForConfig(cluster.Admin.NewRESTConfig())
	requireNoError(t, err)
	requireNoError(t, cluster.CreateNamespace(t.Context(), publishedNamespace))
	return &environment{cluster: cluster, core: core, binaryPath: binaryPath}
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
