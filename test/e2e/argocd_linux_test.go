//go:build e2e

package e2e

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/test/script"
	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

// TestArgoCD runs testdata/argocd/*.txtar under Argo CD's own repo-server, CMP server, application and ApplicationSet
// controllers and Redis, and the Argo Rollouts controller. Scripts find the logs in $ARGO, and Redis at $REDIS_PORT.
//
// The controller serves metrics on every address, so all of it runs in a network namespace. No part of Argo CD
// is given AWS credentials or the fake AWS's address, and the namespace has no route to the real AWS.
func TestArgoCD(t *testing.T) {
	rolloutsDirectory, err := testenv.BuildRollouts(t.Context())
	requireNoError(t, err)
	if !isIsolated() {
		// Download and build first: the namespace has no network.
		requireNoError(t, testenv.BuildServers(t.Context(), testenv.Options{Controllers: true}))
		_, err := testenv.BuildProduct(t.Context(), t.TempDir())
		requireNoError(t, err)
		rerunIsolated(t)
		return
	}
	configureLinuxNamespaces(t)

	suite := script.NewSuite(t)
	for _, path := range []string{"test/e2e/testdata/argocd/install.yaml", "argocd-cmp/rbac.yaml"} {
		manifests, err := os.ReadFile(filepath.Join(suite.ModuleRoot, path))
		requireNoError(t, err)
		requireNoError(t, suite.Cluster.Apply(t.Context(), "argocd", string(manifests)))
	}
	definition, err := os.ReadFile(filepath.Join("testdata", "argocd", "applicationset-crd.yaml"))
	requireNoError(t, err)
	requireNoError(t, suite.Cluster.InstallCRDs(t.Context(), string(definition)))
	startRollouts(t, suite.Cluster, rolloutsDirectory)
	startArgoCD(t, suite)
	suite.Commands = listApplicationCommands()
	suite.Run(t, filepath.Join("testdata", "argocd"), *update)
}

func startArgoCD(t *testing.T, suite *script.Suite) {
	t.Helper()
	ports, dir := findFreePorts(t, 7), t.TempDir()
	redis, repoServer := "127.0.0.1:"+ports[0], "127.0.0.1:"+ports[1]
	suite.Env = append(startPrivateGitServer(t), "ARGO="+dir, "REDIS_PORT="+ports[0])
	startComponent := func(name string, env []string, args ...string) *testenv.Process {
		return startServer(t, dir, name, append(env,
			"ARGOCD_BINARY_NAME=argocd-"+name,
			"ARGOCD_PLUGINSOCKFILEPATH=/var/run", // a socket's path must be short
			"ARGOCD_ASK_PASS_SOCK=/var/run/askpass.sock",
			"ARGOCD_GPG_ENABLED=false",
			"TMPDIR="+t.TempDir(),
		), "argocd", append(args, "--loglevel=debug")...)
	}

	// Nothing is compressed, so that a search of Redis would find a value.
	cache := startServer(
		t,
		dir,
		"redis",
		nil,
		"redis-server",
		"--bind",
		"127.0.0.1",
		"--port",
		ports[0],
		"--save",
		"",
		"--rdbcompression",
		"no",
	)
	sidecar := startComponent("cmp-server", buildSidecarEnv(t, suite), "--config-dir-path="+suite.ModuleRoot)
	repoServerProcess := startComponent("repo-server", nil, "--address=127.0.0.1", "--port="+ports[1],
		"--metrics-address=127.0.0.1", "--metrics-port="+ports[2], "--redis="+redis, "--redis-compress=none")
	requireNoError(t, cache.WaitUntil(t.Context(), testenv.NewPortCheck(ports[0])))
	requireNoError(t, repoServerProcess.WaitUntil(t.Context(), testenv.NewPortCheck(ports[1])))
	requireNoError(t, sidecar.WaitUntil(t.Context(), func(context.Context) error {
		_, err := os.Stat("/var/run/tiersecret.sock")
		return err
	}))

	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	requireNoError(t, suite.Cluster.Admin.WriteKubeconfig(kubeconfig))
	controller := startComponent(
		"application-controller",
		[]string{"KUBECONFIG=" + kubeconfig, "ARGOCD_FAKE_IN_CLUSTER=true"},
		"--namespace=argocd",
		"--repo-server="+repoServer,
		"--metrics-port="+ports[3],
		"--redis="+redis,
		"--redis-compress=none",
		"--application-namespaces=window-apps",
		"--app-resync=3600",
	) // so that only a refresh renders again
	setController := startComponent(
		"applicationset-controller",
		[]string{"KUBECONFIG=" + kubeconfig, "ARGOCD_FAKE_IN_CLUSTER=true"},
		"--namespace=argocd",
		"--enable-progressive-syncs",
		"--argocd-repo-server="+repoServer,
		"--metrics-addr=127.0.0.1:"+ports[4],
		"--probe-addr=127.0.0.1:"+ports[5],
		"--webhook-addr=127.0.0.1:"+ports[6],
	)
	requireNoError(t, controller.WaitUntil(t.Context(), testenv.NewPortCheck(ports[3])))
	requireNoError(t, setController.WaitUntil(t.Context(), testenv.NewPortCheck(ports[4])))
}

// buildSidecarEnv returns the environment of the CMP server's container, and writes the repo-server's token where a pod
// has it.
func buildSidecarEnv(t *testing.T, suite *script.Suite) []string {
	t.Helper()
	account, err := suite.Cluster.CreateServiceAccountCredentials(t.Context(), "argocd", "argocd-repo-server")
	requireNoError(t, err)
	const mount = "/var/run/secrets/kubernetes.io/serviceaccount"
	requireNoError(t, os.MkdirAll(mount, 0o700))
	requireNoError(t, os.WriteFile(filepath.Join(mount, "token"), []byte(account.Token), 0o600))
	requireNoError(t, os.WriteFile(filepath.Join(mount, "ca.crt"), account.CA, 0o600))
	server, err := url.Parse(account.Server)
	requireNoError(t, err)
	return []string{
		"PATH=" + filepath.Dir(suite.BinaryPath) + ":" + os.Getenv("PATH"),
		"KUBERNETES_SERVICE_HOST=" + server.Hostname(),
		"KUBERNETES_SERVICE_PORT=" + server.Port(),
	}
}
