package main

import (
	"path/filepath"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/test/script"
)

// TestWatchScripts runs the scripts of --watch with the fake SQS. `make e2e` runs them again with moto's.
func TestWatchScripts(t *testing.T) {
	script.NewSuite(t).StartArgoCD(t).Run(t, filepath.Join("testdata", "watch"), *update)
}
