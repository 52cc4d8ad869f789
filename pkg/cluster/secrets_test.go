package cluster_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

func startCluster(t *testing.T) *testenv.Cluster {
	t.Helper()
	server, err := testenv.StartCluster(t.Context(), testenv.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := server.Stop(); err != nil {
			t.Error(err)
		}
	})
	return server
}

// jsonOnlyTransport removes protobuf from the accepted media types, as a gateway may.
type jsonOnlyTransport struct{ next http.RoundTripper }

func (j jsonOnlyTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	_, jsonType, _ := strings.Cut(request.Header.Get("Accept"), ",")
	request.Header.Set("Accept", jsonType)
	return j.next.RoundTrip(request)
}

// In either encoding, no item of the list may inherit a label or an annotation of its predecessor.
func TestListSecretMetadataKeepsSecretsApart(t *testing.T) {
	const namespace, tenant, key = "default", "t", "config"
	server := startCluster(t)
	jsonConfig := server.Admin.NewRESTConfig()
	jsonConfig.Wrap(func(next http.RoundTripper) http.RoundTripper { return jsonOnlyTransport{next} })
	clients := map[string]*cluster.Client{
		"protobuf": getClient(t, newPool(server.Admin.NewRESTConfig(), time.Minute), ""),
		"JSON":     getClient(t, newPool(jsonConfig, time.Minute), ""),
	}
	custom := secret.CustomMetadata{
		Labels:      map[string]string{"backup": "exclude"},
		Annotations: map[string]string{"owner": "platform"},
	}
	var expected []string
	for index := range 4 {
		value, hasCustomMetadata := payload.Payload{JSON: sensitive.New(fmt.Append(nil, index))}, index%2 == 0
		write := secret.Write{
			Name:   fmt.Sprint("secret-", index),
			Tenant: tenant,
			App:    fmt.Sprint("app-", index),
			Key:    key,
			Hash:   value.ComputeHash(),
			Since:  time.Now(),
		}
		if write.Immutable = hasCustomMetadata; hasCustomMetadata {
			write.Metadata = custom
		}
		if err := clients["protobuf"].WriteSecret(t.Context(), namespace, write, nil, value, false); err != nil {
			t.Fatal(err)
		}
		expected = append(
			expected,
			fmt.Sprintln(write.Name, write.App, write.Hash, write.Immutable, hasCustomMetadata, false),
		)
	}
	for encoding, client := range clients {
		found, err := client.ListSecretMetadata(t.Context(), namespace, tenant, key)
		var actual []string
		for _, observed := range found.Apps {
			actual = append(
				actual,
				fmt.Sprintln(
					observed.Name,
					observed.App,
					observed.Hash,
					observed.Immutable,
					observed.HasMetadata(custom),
					observed.HasPayload(),
				),
			)
		}
		if diff := cmp.Diff(expected, actual); err != nil || diff != "" {
			t.Errorf("%s: got error %v and the difference %s", encoding, err, diff)
		}
	}
}
