package faults

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/test/canary"
)

// The tenant's apps, named for their state before the run under test.
const (
	unchangedApp = "steady"
	changedApp   = "changed"
	addedApp     = "fresh"    // has no Secret and no injection yet
	emptiedApp   = "emptied"  // has no config in the current version
	removedApp   = "retired"  // is removed from the app list, and its Secret is unreferenced
	drainingApp  = "draining" // is removed from the app list, but a pod references its Secret
)

// unmanagedSecret matches the naming scheme but has no tiersecret labels.
const unmanagedSecret = "foreign-info"

func listCurrentApps() []string { return []string{changedApp, emptiedApp, addedApp, unchangedApp} }

// sourceVersion is a source document. It maps each app that has config to the revision number of its password.
type sourceVersion map[string]int

// getAppliedVersion returns the version that is in the cluster initially.
func getAppliedVersion() sourceVersion {
	return sourceVersion{unchangedApp: 1, changedApp: 1, emptiedApp: 1, removedApp: 1, drainingApp: 1}
}

// getCurrentVersion returns the version that the run under test reads from the source.
func getCurrentVersion() sourceVersion {
	return sourceVersion{unchangedApp: 1, changedApp: 2, addedApp: 1, removedApp: 1, drainingApp: 1}
}

func (v sourceVersion) formatValue(app string) string {
	return fmt.Sprintf(`{"password":"%s-%s-%d"}`, canary.Marker, app, v[app])
}

func (v sourceVersion) formatDocument() string {
	var blocks []string
	for _, app := range slices.Sorted(maps.Keys(v)) {
		blocks = append(blocks, fmt.Sprintf("%q:%s", app, v.formatValue(app)))
	}
	return `{"_perApp":{` + strings.Join(blocks, ",") + "}}"
}

// injection is the Secret name and hash on a pod template. It is zero for an app with no config. As in every state, the
// Secret name omits the tenant prefix, so that two tenants can be compared.
type injection struct{ Secret, Hash string }

// computeInjection does not use the product's code.
func (v sourceVersion) computeInjection(app string, immutable bool) injection {
	if v[app] == 0 {
		return injection{}
	}
	injected := injection{Secret: app + "-info", Hash: computeHash([]byte(v.formatValue(app)))}
	if immutable {
		injected.Secret += "-" + injected.Hash[:10]
	}
	return injected
}

func computeHash(value []byte) string { return fmt.Sprintf("%x", sha256.Sum256(value)) }

func getManifestPath(app string) string { return "apps/" + app + "/deployment.yaml" }

func renderManifest(app string) string {
	return fmt.Sprintf(`# People edit this file.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: %[1]s
spec:
  selector:
    matchLabels: {app: %[1]s}
  template:
    metadata:
      labels: {app: %[1]s}
    spec:
      containers:
      - name: %[1]s
        image: registry.example.com/%[1]s:1.0
`, app)
}
