package naming_test

import (
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

func TestFormatsRecordOnlyAppsThatDifferFromTheDefault(t *testing.T) {
	env := naming.AppFormat{Format: naming.FormatEnv}
	formatsByApp := map[string]naming.AppFormat{
		"web":    {Format: naming.FormatFile, MountPath: "/app.json"},
		"api":    {},
		"worker": env,
	}
	formats := naming.Formats{Default: env}
	for app, format := range formatsByApp {
		formats.SetAppFormat(app, format)
	}
	for app, expected := range formatsByApp {
		if actual := formats.GetAppFormat(app); actual != expected {
			t.Errorf("%s: got %v, expected %v", app, actual, expected)
		}
	}
	const expected = "the format env, spring-json for api, file at /app.json for web"
	if actual := formats.Describe(); actual != expected {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}

func TestFormatsEqual(t *testing.T) {
	env := naming.AppFormat{Format: naming.FormatEnv}
	for name, test := range map[string]struct {
		formats  naming.Formats
		expected bool
	}{
		"empty map":     {naming.Formats{Apps: map[string]naming.AppFormat{}}, true},
		"other default": {naming.Formats{Default: env}, false},
		"app override":  {naming.Formats{Apps: map[string]naming.AppFormat{"web": env}}, false},
	} {
		if actual := test.formats.Equal(naming.Formats{}); actual != test.expected {
			t.Errorf("%s: got %t, expected %t", name, actual, test.expected)
		}
	}
}
