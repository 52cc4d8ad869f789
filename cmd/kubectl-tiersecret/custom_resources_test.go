package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/test/script"
)

const definitionFormat = `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[3]s.%[1]s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: %[2]s, plural: %[3]s}
  versions:
  - {name: v1, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`

// TestCustomResourceScripts uses a separate cluster, because its CRDs would change the requests that other scripts
// assert.
func TestCustomResourceScripts(t *testing.T) {
	var definitions strings.Builder
	for group, kind := range map[string]string{
		"serving.knative.dev": "Service", "keda.sh": "ScaledJob", "apps.kruise.io": "CloneSet", "argoproj.io": "AnalysisTemplate", "example.com": "Worker",
	} {
		fmt.Fprintf(&definitions, definitionFormat, group, kind, strings.ToLower(kind)+"s")
	}
	suite := script.NewSuite(t)
	if err := suite.Cluster.InstallCRDs(t.Context(), definitions.String()); err != nil {
		t.Fatal(err)
	}
	suite.Run(t, filepath.Join("testdata", "custom_resources"), *update)
}
