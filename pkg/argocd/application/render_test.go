package application

import (
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
)

func TestIsPermanent(t *testing.T) {
	const (
		kustomize = "`kustomize build <path>` failed exit status 1: "
		plugin    = "plugin sidecar failed. error generating manifests in cmp: "
	)
	for message, expected := range map[string]bool{
		`failed to list refs: unexpected requesting "https://git/info/refs" status code: 503`: false,
		"failed to list refs: dial tcp: lookup git.example.com: no such host":                 false,
		"`git fetch origin --tags` failed exit status 128: fatal: early EOF":                  false,
		"ssh: handshake failed":                                      false,
		"an outage with a text that no list has":                     false,
		kustomize + "fatal: Could not resolve host: git.example.com": false,
		kustomize + "The requested URL returned error: 502":          false,
		plugin + "cannot get configmaps t: timed out":                false,
		kustomize + "accumulating resources: no such file":           true,
		"`helm template .` failed exit status 1: parse error at 503": true,
		plugin + `nothing is published for app "web"`:                true,
		"apps/web: app path does not exist":                          true,
		`code = FailedPrecondition desc = Failed to unmarshal "a"`:   true,
	} {
		if isPermanent(cluster.ApplicationCondition{Type: conditionComparisonError, Message: message}) != expected {
			t.Errorf("%s: expected %t", message, expected)
		}
	}
}
