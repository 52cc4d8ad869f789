package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

func loadAndSelect(t *testing.T, text string, selection Selection, flags Flags) ([]Tenant, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), DefaultName)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := Load(path)
	if err != nil {
		return nil, err
	}
	return file.Select(selection, flags)
}

// The fixture pins a stored format, so it must never be edited.
func TestStoredFormat(t *testing.T) {
	file, err := Load("testdata/format-1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	actual, err := file.Select(Selection{All: true}, Flags{})
	names := naming.Scheme{Secret: "{app}-config", Key: "config.json", Env: "CONFIG", Annotation: "example.com/hash"}
	expected := []Tenant{
		{
			Name:              "a",
			ConfigPath:        "testdata/format-1.yaml",
			Context:           "prod",
			Namespace:         "ns-a",
			AppsDir:           "testdata/repos/a/manifests",
			AppsDirIsExplicit: true,
			GroupedApps:       []string{"api"},
			Names:             names,
			Immutable:         true,
			KeepRevisions:     3,
			ArgoCD:            &ArgoCD{Context: "hub", Namespace: "cd", PublishAs: "a-eu"},
			Git:               Git{"upstream", "live"},
			Tiers: []Tier{
				{Ref: source.Ref{Kind: source.SecretsManager, Name: "platform"}, Shared: true},
				{Ref: source.Ref{Kind: source.SecretsManager, Name: "plan-basic"}, Shared: true, Optional: true},
				{
					Ref:    source.Ref{Kind: source.ParameterStore, Name: "/backends", Role: "shared-role"},
					Shared: true,
					Apps:   []string{"api"},
				},
				{Ref: source.Ref{Kind: source.SecretsManager, Name: "a", Role: "role-a"}},
			},
		},
		{
			Name:              "b",
			ConfigPath:        "testdata/format-1.yaml",
			Context:           "other",
			Namespace:         "ns-b",
			AppsDir:           "testdata/repos/b/manifests",
			AppsDirIsExplicit: true,
			GroupedApps:       []string{"api"},
			Apps: []string{
				"web",
			},
			AppsFile:      "testdata/format-1.yaml",
			Names:         names,
			KeepRevisions: 3,
			Git:           Git{"upstream", "live"},
			Tiers:         []Tier{{Ref: source.Ref{Kind: source.File, Name: "testdata/b.json"}, Path: "b.json"}},
		},
	}
	diff := cmp.Diff(expected, actual, cmpopts.IgnoreFields(Tenant{}, "Layout", "Checks", "Verification"))
	if diff != "" || err != nil {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestLoadAcceptsYAMLVariants(t *testing.T) {
	for _, text := range []string{
		"argocd:\nnamespace: 123\n",
		"\ufeff# 설정\r\nargocd: {}\r\nnamespace: '123'",
		"---\nargocd: yes\nnamespace: \"123\"\n---\n",
		"tenants:\n- &base {name: b, argocd: null, namespace: 123}\n- {<<: *base, name: a}\n",
		"\xff\xfe" + strings.Join(strings.Split("{argocd: true, namespace: 123}", ""), "\x00") + "\x00",
	} {
		tenants, err := loadAndSelect(t, text, Selection{Names: []string{"a"}}, Flags{})
		if err != nil || tenants[0].Namespace != "123" || tenants[0].ArgoCD == nil {
			t.Errorf("%q: got %+v, %v", text, tenants, err)
		}
	}
}

func TestSelectRejectsInvalidConfig(t *testing.T) {
	for text, expected := range map[string]string{
		"namespaec: x":                        `line 1: unknown key "namespaec"; the nearest: "namespace"`,
		"tenants:\n- name: a\n  contxt: x":    `line 3: unknown key "contxt"`,
		"argocd: {publish-as: x}":             `the nearest: "publishAs"`,
		"namespace: {tenant}":                 `namespace must be text; see tiersecret.schema.json; text that starts with "{" needs quotes`,
		"immutable: CANARY":                   "immutable must be true or false",
		"argocd: CANARY":                      "must be true or false",
		"apps: CANARY":                        "apps must be a list",
		"CANARY":                              "the config must be a mapping",
		"context: a\ncontext: b":              "already defined",
		"context: a\n---\ncontext: b":         "a second YAML document",
		"names:\n\tkey: a":                    "line 2",
		"source: a\nsources: [b]":             "either source or a list",
		"sources: []":                         "either source or a list",
		"source: aws-sm://{plan}":             "has no plan",
		"sources: [{url: a, group: back}]":    `no group "back"`,
		"tenants: [a, a]":                     "twice",
		"tenants: [aa]":                       `"a" is not a tenant`,
		"tenantFolders: x/*":                  "has no {tenant}",
		"names: {secret: one}":                "the same Secret",
		"names: {annotation: 'a b'}":          "names.annotation",
		"apps: ['-x']":                        "cannot be the name of an app",
		"appsDir: a\nappPath: b/{app}":        "both appsDir and appPath",
		"appPath: apps/{ap}":                  "unknown placeholder {ap}",
		"appOverrides: {Web: {workload: a}}":  "cannot be the name of an app",
		"appOverrides: {web: {workloads: a}}": `the nearest: "workload"`,
		"workloadKinds: [{kind: Worker}]":     "needs a kind and a podTemplatePath",
		"workloadKinds: [{kind: Worker, podTemplatePath: .spec}]": "needs a kind and a podTemplatePath",
		"helm: {secretNameKey: a..b}":                             "has an empty key",
		"secretLabels: {a: 'CANARY !'}":                           "not a valid label value",
		"secretLabels: {'a b': c}":                                "not a valid name",
		"secretLabels: {app.kubernetes.io/instance: a}":           "is reserved",
		"secretAnnotations: {tiersecret/hash: a}":                 "is reserved",
		"<<: CANARY":                    "a merge key needs a mapping",
		"apps: &a [*a]":                 "nested more than",
		"namespace: A":                  "cannot be a namespace",
		strings.Repeat("#", MaxBytes+1): "larger than",
	} {
		_, err := loadAndSelect(t, text, Selection{Names: []string{"a"}}, Flags{})
		message := fmt.Sprint(err, "; ", usererror.GetHint(err))
		if !strings.Contains(message, expected) || usererror.GetHint(err) == "" || strings.Contains(message, "CANARY") {
			t.Errorf("%.40q: got %q, expected %q", text, message, expected)
		}
	}
}

// Jobs of two releases can run concurrently, so a tenant's shard must never change.
func TestShardsAreStableAndComplete(t *testing.T) {
	var actual []string
	for _, shard := range []string{"0/3", "1/3", "2/3"} {
		tenants, err := loadAndSelect(
			t, "tenants: [a, b, c, d, e, f, g, h]", Selection{All: true, Shard: shard}, Flags{},
		)
		if actual = append(actual, ""); err != nil {
			t.Fatal(err)
		}
		for _, tenant := range tenants {
			actual[len(actual)-1] += tenant.Name
		}
	}
	if diff := cmp.Diff([]string{"f", "ab", "cdegh"}, actual); diff != "" {
		t.Error(diff)
	}
	for _, shard := range []string{"3/3", "-1/3", "1", "0/0", "a/b", "1/2/3"} {
		if _, err := parseShard(shard); err == nil {
			t.Errorf("%s is accepted", shard)
		}
	}
}

func TestAliasesAndMergesEqualTheirExpansion(t *testing.T) {
	for name, test := range map[string]struct{ text, expanded string }{
		"merged argocd":     {"<<: {argocd: {publishAs: x}}", "argocd: {publishAs: x}"},
		"merged shorthand":  {"<<: [{argocd: true, tenants: [a]}, {argocd: false, sources: [b, c]}]", "{argocd: true, tenants: [a], sources: [b, c]}"},
		"merge in a tenant": {"tenants: [{name: a, <<: {argocd: null, sources: [b]}}]", "tenants: [{name: a, argocd: null, sources: [b]}]"},
		"merged enabled":    {"argocd: {<<: {enabled: false}, publishAs: x}", "argocd: {enabled: false, publishAs: x}"},
		"explicit key wins": {"{context: own, <<: {context: merged, <<: {namespace: b}}}", "{context: own, namespace: b}"},
		"aliased boolean":   {"immutable: &t true\nargocd: *t", "immutable: true\nargocd: true"},
		"anchored boolean":  {"argocd: &t true\nimmutable: *t", "immutable: true\nargocd: true"},
		"aliased list":      {"apps: &l [a]\ntenants: *l\nsources: *l", "apps: [a]\ntenants: [a]\nsources: [a]"},
		"anchored list":     {"tenants: &l [a]\napps: *l", "apps: [a]\ntenants: [a]"},
		"aliased key":       {"plan: &k argocd\n*k : {publishAs: x}", "argocd: {publishAs: x}"},
	} {
		t.Run(name, func(t *testing.T) {
			var results [2][]Tenant
			for i, text := range []string{test.text, test.expanded} {
				file := &File{}
				err := file.decode([]byte(text))
				if err == nil {
					results[i], err = file.Select(Selection{Names: []string{"a"}}, Flags{})
				}
				if err != nil {
					t.Fatal(err)
				}
			}
			if diff := cmp.Diff(results[1], results[0], cmpopts.IgnoreFields(Tenant{}, "Checks")); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAliasExpansionIsLimited(t *testing.T) {
	var text strings.Builder
	text.WriteString("groups:\n  g0: &g0 [a, a]\n")
	for i := range 40 {
		fmt.Fprintf(&text, "  g%d: &g%[1]d [*g%d, *g%[2]d]\n", i+1, i)
	}
	err := new(File).decode([]byte(text.String()))
	if err == nil || !strings.Contains(err.Error(), "aliases expand to more than") {
		t.Errorf("got %v, expected the expansion limit", err)
	}
}

func TestLayoutMergesFlagsTenantAndFile(t *testing.T) {
	const text = `
repo: repos/{tenant}
appPath: apps/{app}/overlays/{tenant}
helm: {chart: chart, valuesFiles: ["{plan}.yaml", "{tenant}/{app}.yaml"]}
plan: basic
secretLabels: {backup: exclude, owner: "{tenant}"}
appOverrides: {web: {workload: main, immutable: false}}
tenants:
- a
- {name: b, appsDir: other, secretLabels: {backup: daily}, appOverrides: {web: {container: java}}}
`
	file := &File{path: DefaultName}
	if err := file.decode([]byte(text)); err != nil {
		t.Fatal(err)
	}
	tenants, err := file.Select(Selection{All: true}, Flags{})
	if err != nil {
		t.Fatal(err)
	}
	withFlag, err := file.Select(Selection{Names: []string{"b"}}, Flags{AppPath: "k8s/{tenant}-{app}"})
	if err != nil {
		t.Fatal(err)
	}
	var actual []string
	for _, tenant := range append(tenants, withFlag...) {
		layout := tenant.Layout
		actual = append(
			actual,
			filepath.ToSlash(
				fmt.Sprint(
					tenant.AppsDir,
					"|",
					layout.AppPath,
					layout.Helm.ValuesFiles,
					layout.Overrides,
					tenant.SecretLabels,
					*tenant.AppOverrides["web"].Immutable,
				),
			),
		)
	}
	expected := []string{
		"repos/a/apps|repos/a/apps/{app}/overlays/a[basic.yaml {tenant}/{app}.yaml] map[web:{ main }] map[backup:exclude owner:a] false",
		"repos/b/other|[basic.yaml {tenant}/{app}.yaml] map[web:{ main java}] map[backup:daily owner:b] false",
		"k8s|k8s/b-{app}[basic.yaml {tenant}/{app}.yaml] map[web:{ main java}] map[backup:daily owner:b] false",
	}
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Error(diff)
	}
}
