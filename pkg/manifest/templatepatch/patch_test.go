package templatepatch_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/templatepatch"
)

// Each template has the lines that are added to its last container, marked with a plus sign.
func TestAddField(t *testing.T) {
	for name, test := range map[string]struct{ field, template string }{
		"new list after a field on one line": {"env", `containers:
- name: proxy
  env:
  - name: A
- args:
  - a
  name: web
+  {{- with X }}
+  env:
+    {{- toYaml . | nindent 4 }}
+  {{- end }}
`},
		"list from a named template": {"env", `containers:
  - name: web
    env: {{- include "env" . | nindent 8 }}
+        {{- with X }}
+        {{- toYaml . | nindent 8 }}
+        {{- end }}
`},
		"conditional list": {"env", `containers:
- name: web
  {{- if .Values.a }}
  env:
+  {{- with X }}
+  {{- toYaml . | nindent 2 }}
+  {{- end }}
  {{- range .Values.a }}
  - name: {{ . }}
  {{- end }}
+  {{- else }}
+  {{- with X }}
+  env:
+    {{- toYaml . | nindent 4 }}
+  {{- end }}
  {{- end }}
`},
		"volumes after the containers": {"volumes", `spec:
  containers:
  - name: web
  volumes:
+    {{- with X }}
+    {{- toYaml . | nindent 4 }}
+    {{- end }}
    - name: a
`},
		"annotations of the pod, not of its workload": {"annotations", `metadata:
  annotations:
    a: b
spec:
  template:
    metadata:
+      {{- with X }}
+      annotations:
+        {{- toYaml . | nindent 8 }}
+      {{- end }}
      labels: {a: b}
    spec:
      containers:
      - name: web
`},
		"flow style is not edited": {"env", "containers:\n- name: web\n  env: [{name: A}]\n"},
	} {
		for _, ending := range []string{"\n", "\r\n"} {
			template := strings.ReplaceAll(test.template, "\n", ending)
			before := []byte(regexp.MustCompile(`(?m)^\+.*\n`).ReplaceAllString(template, ""))
			containers := templatepatch.ListContainers(before)
			actual := templatepatch.Apply(before, containers[len(containers)-1].AddField(test.field, "X"))
			if diff := cmp.Diff(strings.ReplaceAll(template, "\n+", "\n"), string(actual)); diff != "" {
				t.Errorf("%s: %s", name, diff)
			}
		}
	}
}

func TestContainerScope(t *testing.T) {
	container := templatepatch.ListContainers([]byte(`{{- range $name, $app := .root.Values.apps }}
{{- range $port := $app.ports }}{{ $port }}{{ end }}
containers:
- name: {{ $top.Values.name }}
{{- end }}
`))[0]
	if variable := container.FindRangeVariable(); variable != "$app" {
		t.Errorf("got %q, expected $app", variable)
	}
	expected := []string{"$.Values", "$.root.Values", "$top.Values"}
	if actual := container.ListValuesExpressions(); !slices.Equal(actual, expected) {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}
