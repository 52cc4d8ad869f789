package testenv

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

//go:embed marker.yaml
var markerRBAC string

// The contexts of every kubeconfig. Both refer to the same cluster; the second exists to test --context.
const (
	Context      = "test"
	OtherContext = "other"
)

// Credentials is the address of an API server and a token for it.
type Credentials struct {
	Server string
	CA     []byte
	Token  string
}

// NewRESTConfig returns a client configuration without client-side rate limiting.
func (a Credentials) NewRESTConfig() *rest.Config {
	return &rest.Config{
		Host:           a.Server,
		BearerToken:    a.Token,
		CAData:         a.CA,
		QPS:            -1,
		WarningHandler: rest.NoWarnings{},
	}
}

// WriteKubeconfig writes the credentials as a kubeconfig.
func (a Credentials) WriteKubeconfig(path string) error {
	entry := &api.Context{Cluster: "test", AuthInfo: "test"}
	return clientcmd.WriteToFile(api.Config{
		Clusters:       map[string]*api.Cluster{"test": {Server: a.Server, CertificateAuthorityData: a.CA}},
		AuthInfos:      map[string]*api.AuthInfo{"test": {Token: a.Token}},
		Contexts:       map[string]*api.Context{Context: entry, OtherContext: entry},
		CurrentContext: Context,
	}, path)
}

// CreateServiceAccountCredentials returns a token for a service account, which it creates if necessary.
func (c *Cluster) CreateServiceAccountCredentials(ctx context.Context, namespace, name string) (Credentials, error) {
	err := c.Apply(ctx, namespace, fmt.Sprintf("apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: %q}", name))
	if err != nil {
		return Credentials{}, err
	}
	accounts, err := c.getResourceClient(Ref{Resource: "serviceaccounts", Namespace: namespace})
	if err != nil {
		return Credentials{}, err
	}
	granted, err := accounts.Create(ctx, &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "authentication.k8s.io/v1",
		"kind":       "TokenRequest",
		"metadata":   map[string]any{"name": name},
	}}, metav1.CreateOptions{}, "token")
	if err != nil {
		return Credentials{}, err
	}
	credentials := c.Admin
	credentials.Token, _, err = unstructured.NestedString(granted.Object, "status", "token")
	return credentials, err
}

// waitForRBAC waits until the authorizer has observed every role and binding written so far.
// It observes each kind in order, so it is sufficient to create one more object of each kind and wait until they take
// effect.
func (c *Client) waitForRBAC(ctx context.Context) error {
	marker := "marker-" + strings.ToLower(rand.Text())
	if _, err := c.apply(ctx, metav1.NamespaceSystem, strings.ReplaceAll(markerRBAC, "MARKER", marker)); err != nil {
		return err
	}
	return WaitUntil(ctx, func(ctx context.Context) error {
		list := func(resource string) error {
			return c.discovery.RESTClient().Get().AbsPath("/api/v1/namespaces", metav1.NamespaceSystem, resource).
				SetHeader("Impersonate-User", marker).Do(ctx).Error()
		}
		return errors.Join(list("limitranges"), list("podtemplates"))
	})
}
