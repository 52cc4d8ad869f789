package workload_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

func listProjections() map[string]naming.Projection {
	return map[string]naming.Projection{
		"spring":       {},
		"spring+files": {Files: []string{"/etc/tls/a.p12", "/etc/tls/b.p12"}},
		"env":          {Format: naming.FormatEnv, Variables: []string{"DB_URL", "PORT"}},
		"env+files": {
			Format:    naming.FormatEnv,
			Variables: []string{"DB_URL", "PORT"},
			Files:     []string{"/etc/tls/b.p12"},
		},
		"file": {Format: naming.FormatFile, MountPath: "/config/app.json"},
		"file+files": {
			Format:    naming.FormatFile,
			MountPath: "/config/app.json",
			Files:     []string{"/cache/c", "/etc/tls/a.p12"},
		},
		"files": {Format: naming.FormatNone, Files: []string{"/etc/tls/a.p12"}},
	}
}

func newProjectedSpec(projection string) naming.InjectionSpec {
	spec := newSpec(secret, hash)
	spec.Projection = listProjections()[projection]
	return spec
}

// listLeaves returns each scalar below node with its path. An item of a list is identified by its content and not by
// its index.
func listLeaves(node *yamledit.Node) []string {
	var leaves []string
	for _, child := range node.Children() {
		below := listLeaves(child)
		if child.Key() == "" {
			below = []string{strings.Join(below, ",")}
		}
		for _, leaf := range below {
			leaves = append(leaves, child.Key()+"/"+leaf)
		}
	}
	if node.Text() != "" {
		leaves = append(leaves, node.Text())
	}
	slices.Sort(leaves)
	return leaves
}

func TestFormatChangesInAnyStyle(t *testing.T) {
	seedProperties(t)
	rapid.Check(t, func(r *rapid.T) {
		applyStep := func(text string, spec naming.InjectionSpec) (string, []string) {
			after, err := applyPlan(text, spec, false)
			file, parseErr := yamledit.Parse("web.yaml", []byte(after))
			if err != nil || parseErr != nil {
				r.Fatalf("%+v: %v, %v\n%s", spec.Projection, err, parseErr, text)
			}
			inventory := workload.NewInventory(file.Documents()...)
			actual := (workload.Request{InjectionSpec: newSpec("", "")}).ReadInjection(inventory)
			if actual != (naming.Injection{Secret: spec.Secret, Hash: spec.Hash}) {
				r.Fatalf("read %+v from\n%s", actual, after)
			}
			return after, listLeaves(inventory.Workloads[0].Object)
		}
		original := drawText(r)
		text := original
		for _, name := range rapid.SliceOfN(rapid.SampledFrom(slices.Sorted(maps.Keys(listProjections()))), 1, 3).Draw(r, "formats") {
			changed, actual := applyStep(text, newProjectedSpec(name))
			if direct, expected := applyStep(original, newProjectedSpec(name)); !slices.Equal(actual, expected) {
				r.Fatalf("%s: from\n%s\ngot\n%s\nexpected the equivalent of\n%s", name, text, changed, direct)
			}
			if text, _ = applyStep(changed, newProjectedSpec(name)); text != changed {
				r.Fatalf("a second run changed\n%s\nto\n%s", changed, text)
			}
		}
		if restored, _ := applyStep(text, newSpec("", "")); restored != original {
			r.Fatalf("removal from\n%s\ngave\n%q\nnot\n%q", text, restored, original)
		}
	})
}

func TestFormatsRejectConflicts(t *testing.T) {
	const defaults = "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: defaults}\ndata: {URL: CANARY}\n"
	newPod := func(container, pod string) string {
		return newObject("Deployment", "name: web", "containers: [{name: c, "+container+"}], "+pod) + defaults
	}
	copyFromOtherTenant := func(projection, secretName string) string {
		spec := newProjectedSpec(projection)
		spec.Tenant, spec.Secret = "other", secretName
		text, err := applyPlan(newDeployment("name: web"), spec, false)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	for _, c := range []struct {
		projection, text, expected string
		isAdoptable                bool
	}{
		{projection: "env", text: newPod("env: [{name: PORT, value: CANARY}]", ""), expected: "web.yaml:5: the container's env sets PORT, which would shadow"},
		{projection: "env+files", text: newPod("env: [{name: PORT, valueFrom: {secretKeyRef: {name: db, key: PORT}}}]", ""), expected: "env sets PORT"},
		{projection: "env", text: newPod("env: [{name: PORT, valueFrom: {secretKeyRef: {name: acme-web-info, key: DB_URL}}}]", ""), expected: "env sets PORT"},
		{projection: "env", text: newPod("envFrom: [{secretRef: {name: acme-web-info}}, {prefix: DB_, configMapRef: {name: defaults}}]", ""), expected: `ConfigMap "defaults" sets DB_URL`},
		{projection: "env", text: newPod("env: [{name: X, valueFrom: {secretKeyRef: {name: acme-web-info, key: GONE}}}]", ""), expected: `no data key "GONE"`},
		{projection: "spring+files", text: newPod("envFrom: [{secretRef: {name: acme-web-info}}]", ""), expected: "would turn the files"},
		{projection: "file", text: newPod("volumeMounts: [{name: v, mountPath: /config//app.json/}]", ""), expected: "own mount at /config/app.json collides"},
		{projection: "file", text: newPod("volumeMounts: [{name: v, mountPath: /config/app.json/x}]", ""), expected: "collides"},
		{projection: "file", text: newPod("volumeDevices: [{name: v, devicePath: /config/app.json}]", ""), expected: "collides"},
		{projection: "file", text: newPod("volumeMounts: [{name: v, mountPath: /config}]", "volumes: [{name: v, configMap: {name: c}}]"), expected: "is read-only"},
		{projection: "files", text: newPod("volumeMounts: [{name: v, mountPath: /etc, readOnly: true}]", ""), expected: "is read-only"},
		{projection: "file", text: newPod("", "volumes: [{name: tiersecret, emptyDir: {}}]"), expected: "a volume of its own named tiersecret"},
		{projection: "file", text: newPod("volumeMounts: [{name: tiersecret, subPath: file.a}]", "volumes: [{name: tiersecret, secret: {secretName: acme-web-info, items: []}}]"), expected: "selects keys"},
		{"env", copyFromOtherTenant("env", "other-web-info"), "does not belong to", true},
		{"spring", copyFromOtherTenant("env", "other-web-info-"+hash[:10]), "does not belong to", true},
		{"env", copyFromOtherTenant("env+files", "other-web-info"), "does not belong to", true},
		{"file", copyFromOtherTenant("file", "other-web-info"), "does not belong to", true},
	} {
		spec := newProjectedSpec(c.projection)
		_, err := applyPlan(c.text, spec, false)
		if err == nil || !strings.Contains(err.Error(), c.expected) || strings.Contains(err.Error(), "CANARY") {
			t.Errorf("%s: got %v, expected %q for\n%s", c.projection, err, c.expected, c.text)
		}
		adopted, err := applyPlan(c.text, spec, true)
		if (err == nil) != c.isAdoptable || strings.Contains(adopted, "other-") {
			t.Errorf("%s with Adopt: got %v and\n%s", c.projection, err, adopted)
		}
	}
}

func TestFormatsKeepOwnReferences(t *testing.T) {
	for _, c := range []struct {
		projection, pod        string
		expectedReferenceCount int
	}{
		{"env", "containers: [{name: c, envFrom: [{secretRef: {name: acme-web-info}}]}]", 1},
		{"env", "containers: [{name: c, env: [{name: PORT, valueFrom: {secretKeyRef: {name: acme-web-info, key: PORT}}}]}]", 2},
		{"env+files", "containers: [{name: c, env: [{name: PORT, valueFrom: {secretKeyRef: {name: acme-web-info, key: PORT}}}]}]", 3},
		{"file", "containers: [{name: c, env: [{name: X, valueFrom: {secretKeyRef: {name: acme-web-info, key: X, optional: true}}}]}]", 2},
		{"spring", "containers: [{name: c, envFrom: [{secretRef: {name: acme-web-info}}]}]", 2},
		{"spring", "containers: [{name: c, volumeMounts: [{name: tiersecret, mountPath: /c}]}], volumes: [{name: tiersecret, secret: {secretName: acme-web-info}}]", 2},
		{"spring", "containers: [{name: c, volumeMounts: [{name: tiersecret, mountPath: /c}]}], volumes: [{name: tiersecret, secret: {secretName: credentials}}]", 1},
	} {
		spec := newProjectedSpec(c.projection)
		spec.Secret += "-" + hash[:10]
		text, err := applyPlan(newObject("Deployment", "name: web", c.pod), spec, false)
		again, _ := applyPlan(text, spec, false)
		if err != nil || again != text || strings.Count(text, spec.Secret) != c.expectedReferenceCount ||
			strings.Count(text, secret) != c.expectedReferenceCount {
			t.Errorf("%s: got %v and\n%s\nthen\n%s", c.projection, err, text, again)
		}
	}
}
