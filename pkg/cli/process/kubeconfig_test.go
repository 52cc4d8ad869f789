package process_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cli/process"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

const contexts = `
clusters:
- {name: first, cluster: {server: "https://127.0.0.1:1"}}
- {name: second, cluster: {server: "https://127.0.0.1:2"}}
- {name: proxy, cluster: {server: "http://localhost:8080"}}
contexts:
- {name: first, context: {cluster: first}}
- {name: second, context: {cluster: second}}
- {name: proxy, context: {cluster: proxy}}
`

// newLoader returns a loader with kubectl's default server, which reads only the given kubeconfig.
func newLoader(t *testing.T, kubeconfig, contextName, server string) clientcmd.ClientConfig {
	t.Helper()
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	path := filepath.Join(t.TempDir(), "kubeconfig")
	if err := os.WriteFile(path, []byte(kubeconfig), 0o600); err != nil {
		t.Fatal(err)
	}
	overrides := &clientcmd.ConfigOverrides{ClusterDefaults: clientcmd.ClusterDefaults, CurrentContext: contextName}
	overrides.ClusterInfo.Server = server
	rules := &clientcmd.ClientConfigLoadingRules{ExplicitPath: path}
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)
}

func TestLoadRESTConfig(t *testing.T) {
	const kubeconfig = contexts + "current-context: first"
	const localServer = "http://localhost:8080"
	for name, test := range map[string]struct {
		kubeconfig, contextName, server string
		expectedHost, expectedName      string
	}{
		"current context":           {kubeconfig, "", "", "https://127.0.0.1:1", "first"},
		"explicit context":          {kubeconfig, "second", "", "https://127.0.0.1:2", "second"},
		"context of a local server": {kubeconfig, "proxy", "", localServer, "proxy"},
		"explicit local server":     {"", "", localServer, localServer, localServer},
	} {
		t.Run(name, func(t *testing.T) {
			loader := newLoader(t, test.kubeconfig, test.contextName, test.server)
			config, displayName, err := process.LoadRESTConfig(loader, test.contextName+test.server)
			if err != nil {
				t.Fatal(err)
			}
			if config.Host != test.expectedHost || displayName != test.expectedName {
				t.Errorf(
					"got %s at %s, expected %s at %s", displayName, config.Host, test.expectedName, test.expectedHost,
				)
			}
		})
	}
}

func TestLoadRESTConfigFails(t *testing.T) {
	for name, test := range map[string]struct{ kubeconfig, contextName, expectedError, expectedHint string }{
		"empty kubeconfig":   {"", "", "no Kubernetes client configuration", "set KUBECONFIG"},
		"invalid kubeconfig": {"{", "", "cannot read the kubeconfig", "check --kubeconfig"},
		"unknown context":    {contexts, "third", `"third" does not exist`, "get-contexts"},
	} {
		t.Run(name, func(t *testing.T) {
			_, _, err := process.LoadRESTConfig(newLoader(t, test.kubeconfig, test.contextName, ""), test.contextName)
			if err == nil || !strings.Contains(err.Error(), test.expectedError) {
				t.Fatalf("got error %v, expected one with %q", err, test.expectedError)
			}
			if hint := usererror.GetHint(err); !strings.Contains(hint, test.expectedHint) {
				t.Errorf("got the hint %q, expected one with %q", hint, test.expectedHint)
			}
		})
	}
}
