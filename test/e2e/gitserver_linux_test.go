//go:build e2e

package e2e

import (
	"io/fs"
	"net/http"
	"net/http/cgi" //nolint:gosec // a loopback server that runs only git
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// startPrivateGitServer serves the bare repositories in $PRIVATE_GIT_ROOT at $PRIVATE_GIT_URL, to the user "test" with
// the password "test". It returns those two variables.
// A repository that contains a file named "unavailable" gets 503.
func startPrivateGitServer(t *testing.T) []string {
	t.Helper()
	git, err := exec.LookPath("git")
	requireNoError(t, err)
	root := t.TempDir()
	backend := &cgi.Handler{
		Path: git,
		Args: []string{"http-backend"},
		Env:  []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"},
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "test" || password != "test" {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		repository, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		if _, err := fs.Stat(os.DirFS(root), repository+"/unavailable"); err == nil {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return []string{"PRIVATE_GIT_ROOT=" + root, "PRIVATE_GIT_URL=" + server.URL}
}
