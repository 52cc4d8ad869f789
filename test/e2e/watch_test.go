//go:build e2e

package e2e

import (
	"net/url"
	"path/filepath"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/test/proxy"
	"github.com/tiersecret/kubectl-tiersecret/test/script"
)

// TestWatchWithMoto runs the command-line tests of --watch against moto's SQS.
func TestWatchWithMoto(t *testing.T) {
	suite := script.NewSuite(t).StartArgoCD(t)
	moto, err := url.Parse(startMoto(t))
	requireNoError(t, err)
	suite.SQS = proxy.NewReverseProxy(moto, nil)
	suite.Run(t, filepath.Join(suite.ModuleRoot, "cmd", "kubectl-tiersecret", "testdata", "watch"), false)
}
