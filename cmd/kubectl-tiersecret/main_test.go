package main

import (
	"flag"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/test/script"
)

var update = flag.Bool("update", false, "rewrite the golden files of the scripts")

// TestScripts runs testdata/*.txtar against the built binary, a real API server with its controllers,
// and a Secrets Manager stand-in. The commands that scripts can use are listed in test/script/doc.go.
//
//	go test ./cmd/kubectl-tiersecret -run TestScripts/NAME [-update]
func TestScripts(t *testing.T) {
	script.NewSuite(t).StartArgoCD(t).Run(t, "testdata", *update)
}
