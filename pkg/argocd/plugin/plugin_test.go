package plugin_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tiersecret/kubectl-tiersecret/pkg/argocd/plugin"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/render"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// parseRequest reads a request for apps/web in a typical Argo CD environment, with these overrides.
func parseRequest(workdir string, overrides map[string]string) (plugin.Request, error) {
	defaults := map[string]string{
		"ARGOCD_APP_NAME": "team_acme-web", "ARGOCD_APP_NAMESPACE": "acme", "ARGOCD_APP_SOURCE_PATH": "apps/web",
		"ARGOCD_APP_PARAMETERS": "null", "TOKEN": "canary",
	}
	return plugin.ParseRequest(func(name string) string {
		if value, ok := overrides[name]; ok {
			return value
		}
		return defaults[name]
	}, workdir)
}

func TestParseRequestDefaults(t *testing.T) {
	root := t.TempDir()
	actual, err := parseRequest(filepath.Join(root, "apps", "web"), nil)
	expected := plugin.Request{
		Tenant:    "acme",
		App:       "web",
		Apps:      []plugin.AppSelection{{Name: "web"}},
		Namespace: "acme",
		Options:   render.Options{Root: root, Namespace: "acme", ReleaseName: "acme-web"},
	}
	diff := gocmp.Diff(expected, actual, cmpopts.EquateEmpty(), cmpopts.IgnoreUnexported(plugin.Request{}))
	if err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestParseRequestReadsEveryParameter(t *testing.T) {
	root := t.TempDir()
	actual, err := parseRequest(root, map[string]string{
		"ARGOCD_APP_SOURCE_PATH": ".", "KUBE_VERSION": "1.34.3", "KUBE_API_VERSIONS": "v1,apps/v1",
		"TIERSECRET_KUSTOMIZE_BUILD_OPTIONS": "--enable-helm ",
		"ARGOCD_APP_PARAMETERS": `[
			{"name": "tenant", "string": "t"}, {"name": "app", "string": "a"}, {"name": "adopt", "string": "true"},
			{"name": "workload", "string": "w"}, {"name": "container", "string": "c"}, {"name": "workload-kinds", "array": ["example.com/Worker=spec.template"]},
			{"name": "recurse", "string": "true"}, {"name": "include", "string": "*.yaml"}, {"name": "exclude"},
			{"name": "images", "array": ["a:$ARGOCD_APP_NAMESPACE"]}, {"name": "name-prefix", "string": "p-"}, {"name": "name-suffix", "string": "-s"},
			{"name": "release-name", "string": "r"}, {"name": "values-files", "array": ["${ARGOCD_APP_NAMESPACE}.yaml"]},
			{"name": "ignore-missing-values-files", "string": "true"}, {"name": "values", "string": "a: $b"},
			{"name": "helm-parameters", "map": {"a": "$$5$TOKEN"}}, {"name": "helm-string-parameters", "map": {"b": "1"}},
			{"name": "skip-crds", "string": "true"}, {"name": "skip-tests", "string": "false"}, {"name": "skip-schema-validation", "string": "true"}]`,
	})
	selector := workload.Selector{
		Workload:  "w",
		Container: "c",
		Kinds:     []naming.WorkloadKind{{Group: "example.com", Kind: "Worker", PodTemplatePath: "spec.template"}},
	}
	expected := plugin.Request{
		Tenant:    "t",
		App:       "a",
		Apps:      []plugin.AppSelection{{Name: "a", Selector: selector}},
		Namespace: "acme",
		Adopt:     true,
		Options: render.Options{
			Root:                     root,
			Namespace:                "acme",
			KubeVersion:              "1.34.3",
			APIVersions:              []string{"v1", "apps/v1"},
			Recurse:                  true,
			Include:                  "*.yaml",
			KustomizeFlags:           []string{"--enable-helm"},
			Images:                   []string{"a:acme"},
			NamePrefix:               "p-",
			NameSuffix:               "-s",
			ReleaseName:              "r",
			ValuesFiles:              []string{"acme.yaml"},
			IgnoreMissingValuesFiles: true,
			Values:                   "a: $b",
			Set: map[string]string{
				"a": "$5",
			},
			SetString:            map[string]string{"b": "1"},
			SkipCRDs:             true,
			SkipSchemaValidation: true,
		},
	}
	if diff := gocmp.Diff(expected, actual, cmpopts.IgnoreUnexported(plugin.Request{})); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestParseRequestReadsSeveralApps(t *testing.T) {
	actual, err := parseRequest(
		".",
		map[string]string{
			"ARGOCD_APP_SOURCE_PATH": ".",
			"ARGOCD_APP_PARAMETERS":  `[{"name": "apps", "array": ["web", "blog=CronJob/b:java"]}]`,
		},
	)
	expected := []plugin.AppSelection{
		{Name: "web", Selector: workload.Selector{SharesManifests: true}},
		{Name: "blog", Selector: workload.Selector{Workload: "CronJob/b", Container: "java", SharesManifests: true}},
	}
	if diff := gocmp.Diff(expected, actual.Apps); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestRootIsWithinTheReceivedDirectory(t *testing.T) {
	root := t.TempDir()
	for sourcePath, workdir := range map[string]string{
		"./apps//web/": "apps/web", "apps/old/../web": "apps/web", "tenants/acme/apps/web": "apps/web", "apps/web": ".", "../../web": "web",
	} {
		actual, err := parseRequest(
			filepath.Join(root, workdir),
			map[string]string{"ARGOCD_APP_SOURCE_PATH": sourcePath},
		)
		if err != nil || actual.Options.Root != root || actual.App != "web" {
			t.Errorf("%s in %s: got %s in %s, %v", sourcePath, workdir, actual.App, actual.Options.Root, err)
		}
	}
}

func TestParseRequestRejectsInvalidInput(t *testing.T) {
	const parameters = "ARGOCD_APP_PARAMETERS"
	for _, test := range []struct{ variable, value, expected string }{
		{"ARGOCD_APP_NAME", "", "use render"},
		{"ARGOCD_APP_NAMESPACE", "", "parameter tenant"},
		{"ARGOCD_APP_SOURCE_PATH", ".", "parameter app"},
		{parameters, `[{"name": "app", "string": "../x"}]`, "cannot be the name of an app"},
		{parameters, `[{"name": "values-files", "array": ["$values/prod.yaml"]}]`, "uses $values"},
		{parameters, `[{"name": "values-files", "array": ["envs/${STAGE}/values.yaml"]}]`, "uses $STAGE"},
		{parameters, `[{"name": "apps", "array": ["a"]}, {"name": "app", "string": "a"}]`, "together with app"},
		{parameters, `[{"name": "apps", "array": ["a", "a=b"]}]`, `lists "a" twice`},
		{parameters, `[{"name": "apps", "array": ["=b"]}]`, "APP=WORKLOAD"},
		{parameters, `[{"name": "workload-kinds", "array": ["canary"]}]`, "GROUP/KIND=PATH"},
		{parameters, `{"canary": 1}`, "not a JSON list"},
		{parameters, `[{"name": "recursive", "string": "true"}]`, `no parameter "recursive"`},
		{parameters, `[{"name": "app"}, {"name": "app"}]`, "set twice"},
		{parameters, `[{"name": "recurse", "string": "canary"}]`, `string: "true"`},
		{parameters, `[{"name": "values-files", "string": "canary"}]`, "write it as array"},
		{parameters, `[{"name": "values", "map": {"a": "canary"}}]`, "write it as string"},
		{parameters, `[{"name": "helm-parameters", "array": ["canary"]}]`, "write it as map"},
	} {
		_, err := parseRequest(".", map[string]string{test.variable: test.value})
		if err == nil {
			t.Errorf("%s=%s was accepted", test.variable, test.value)
		} else if message := err.Error() + "; " + usererror.GetHint(err); !strings.Contains(message, test.expected) || strings.Contains(message, "canary") {
			t.Errorf("got %s, expected %q and no value", message, test.expected)
		}
	}
}

func TestAnnouncedParametersAreDocumented(t *testing.T) {
	encoded, err := plugin.MarshalParameters()
	if err != nil {
		t.Fatal(err)
	}
	var announced []struct{ Name, Tooltip, CollectionType string }
	if err := json.Unmarshal(encoded, &announced); err != nil || len(announced) == 0 {
		t.Fatalf("%v in %s", err, encoded)
	}
	docs, err := os.ReadFile("../../../docs/argocd.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, parameter := range announced {
		// A parameter has either a row with its type, or an entry in its type's column of the table of source options.
		name := "`" + parameter.Name + "`"
		columnIndex := slices.Index([]string{"string", "array", "map"}, parameter.CollectionType)
		row := fmt.Sprintf(
			`(?m)^\| (%s \| %s |(directory|Kustomize|Helm) \|([^|]*\|){%d}[^|]*%[1]s)`,
			name,
			parameter.CollectionType,
			columnIndex,
		)
		if parameter.Tooltip == "" || !regexp.MustCompile(row).Match(docs) {
			t.Errorf(
				"%s lacks a tooltip, or docs/argocd.md does not list it as %s",
				parameter.Name,
				parameter.CollectionType,
			)
		}
	}
}
