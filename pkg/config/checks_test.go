package config

import (
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
)

func TestGetRuleFiles(t *testing.T) {
	file := &File{path: "repo/tiersecret.yaml"}
	err := file.decode([]byte(`
schema: app.json
springMetadata: build/{app}.jar
appOverrides:
  job: {format: env}
  legacy: {schema: "", springMetadata: ""}
tenants:
- {name: a, appOverrides: {api: {schema: "{tenant}.json"}}}
`))
	tenants, selectErr := file.Select(Selection{All: true}, Flags{})
	if err != nil || selectErr != nil {
		t.Fatal(err, selectErr)
	}
	for app, expected := range map[string]RuleFiles{
		"web":               {"repo/app.json", "repo/build/web.jar"},
		"api":               {"repo/a.json", "repo/build/api.jar"},
		"job":               {"repo/app.json", ""},
		"legacy":            {},
		document.UnnamedApp: {"repo/app.json", ""},
	} {
		if actual := tenants[0].GetRuleFiles(app); actual != expected {
			t.Errorf("%s: got %+v, expected %+v", app, actual, expected)
		}
	}
}
