package healthcheck

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"os"
	"strings"
	"unicode"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/verify"
)

const maxResponseBytes = 4 << 20

// queryTransport serves one query. It adds the token, and limits the size of the response.
type queryTransport struct {
	next  http.RoundTripper
	token string
	// statusCode is that of the last response, which the client's errors do not expose.
	statusCode int
}

func (t *queryTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if t.token != "" {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+t.token)
	}
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	t.statusCode, response.Body = response.StatusCode, http.MaxBytesReader(nil, response.Body, maxResponseBytes)
	return response, nil
}

// newTransport reads the CA file each time, because it can be renewed while the loop runs.
func (r *Runner) newTransport(check config.PrometheusCheck) (queryTransport, error) {
	token, err := r.readToken(check.BearerTokenFromEnv)
	if err != nil {
		return queryTransport{}, err
	}
	var certificates []byte
	if check.CAFile != "" {
		certificates, err = os.ReadFile(check.CAFile)
	}
	if err != nil {
		return queryTransport{}, usererror.New("cannot read caFile: %w", err).
			Hint("its path starts at the config's directory")
	}
	next, _ := r.transports.Get(string(certificates), func() (*http.Transport, error) {
		return newHTTPTransport(certificates), nil
	})
	if check.CAFile != "" && next.TLSClientConfig.RootCAs == nil {
		return queryTransport{}, usererror.New("caFile %q has no certificate", check.CAFile).Hint("save it as PEM")
	}
	return queryTransport{next: next, token: token}, nil
}

func (r *Runner) readToken(variable string) (string, error) {
	if variable == "" {
		return "", nil
	}
	switch token := strings.TrimSpace(r.Getenv(variable)); {
	case token == "":
		return "", usererror.New("the variable %s of bearerTokenFromEnv is not set", variable).
			Hint("set it to the token for Prometheus")
	case strings.ContainsFunc(token, unicode.IsControl):
		return "", usererror.New("the variable %s of bearerTokenFromEnv has a control character", variable).
			Hint("set it to the token alone, on one line")
	default:
		return token, nil
	}
}

// newHTTPTransport trusts the system's authorities unless certificates, which is PEM, has any.
func newHTTPTransport(certificates []byte) *http.Transport {
	tlsConfig, pool := &tls.Config{}, x509.NewCertPool()
	if pool.AppendCertsFromPEM([]byte(strings.TrimPrefix(string(certificates), "\ufeff"))) {
		tlsConfig.RootCAs = pool
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig, transport.MaxIdleConnsPerHost = tlsConfig, verify.MaxConcurrentRuns
	return transport
}
