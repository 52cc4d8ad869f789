package suggest_test

import (
	"slices"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/suggest"
)

func TestNormalize(t *testing.T) {
	for name, expected := range map[string]string{
		"Sp-Back_2.eu":     "spback2eu",
		"ＷＥＢ１":             "web1",
		"w e\u200bb\u3164": "web",
		"Café":             "café",
		"--":               "",
	} {
		if actual := suggest.Normalize(name); actual != expected {
			t.Errorf("Normalize(%q) = %q, expected %q", name, actual, expected)
		}
	}
}

func TestIsWithinOneEdit(t *testing.T) {
	for _, test := range []struct {
		a, b     string
		expected bool
	}{
		{"web", "web", true},
		{"", "w", true},
		{"web", "webb", true},
		{"web", "wob", true},
		{"web", "ewb", true},
		{"café", "cafe", true},
		{"café", "cafè", true},
		{"web1", "wob1", true},
		{"web1", "web2", false},
		{"web", "web2", false},
		{"web", "bew", false},
		{"web", "webui", false},
		{"payments", "billing", false},
	} {
		for _, pair := range [][2]string{{test.a, test.b}, {test.b, test.a}} {
			if actual := suggest.IsWithinOneEdit(pair[0], pair[1]); actual != test.expected {
				t.Errorf("IsWithinOneEdit(%q, %q) = %t", pair[0], pair[1], actual)
			}
		}
	}
}

func TestFormatNearest(t *testing.T) {
	for name, test := range map[string]struct {
		names    []string
		expected string
	}{
		"no names":       {nil, "there are none"},
		"at most three":  {[]string{"billing", "webapps", "wb", "web-app"}, `the nearest: "web-app", "webapps", "wb"`},
		"equal distance": {[]string{"webapp2", "webapp1"}, `the nearest: "webapp2", "webapp1"`},
		"duplicates":     {[]string{"web", "billing", "web"}, `the nearest: "web", "billing"`},
	} {
		names := slices.Clone(test.names)
		if actual := suggest.FormatNearest("Web_App", names); actual != test.expected {
			t.Errorf("%s: got %s, expected %s", name, actual, test.expected)
		}
		if !slices.Equal(names, test.names) {
			t.Errorf("%s: the argument was changed to %q", name, names)
		}
	}
}
