package process

import (
	"cmp"

	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // a kubeconfig that works with kubectl works here
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

// LoadRESTConfig returns the client configuration, and the name to display for it. explicitName is the server or the
// context that the user selected, if any. Unlike kubectl, it never falls back to plain HTTP on localhost.
func LoadRESTConfig(loader clientcmd.ClientConfig, explicitName string) (*rest.Config, string, error) {
	kubeconfig, err := loader.RawConfig()
	if err != nil {
		return nil, "", usererror.New("cannot read the kubeconfig: %w", err).Hint("check --kubeconfig and KUBECONFIG")
	}
	config, err := loader.ClientConfig()
	isFallback := err == nil && config.Host == clientcmd.ClusterDefaults.Server && explicitName != config.Host
	for _, cluster := range kubeconfig.Clusters {
		isFallback = isFallback && cluster.Server != config.Host
	}
	if isFallback || clientcmd.IsEmptyConfig(err) {
		return nil, "", usererror.New("no Kubernetes client configuration found: no kubeconfig context and no service account token").
			Hint("set KUBECONFIG or --context; in a pod, mount the service account's token")
	}
	if err != nil {
		return nil, "", usererror.New("%w", err).Hint("`kubectl config get-contexts` lists the contexts")
	}
	return config, cmp.Or(explicitName, kubeconfig.CurrentContext, "in-cluster"), nil
}
