package naming_test

import (
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

const hash = "0123456789abcdef"

// checkError fails unless err contains expected, or is nil if expected is empty.
func checkError(t *testing.T, err error, expected string) {
	t.Helper()
	if expected == "" && err != nil {
		t.Errorf("got error %v, expected none", err)
	}
	if expected != "" && (err == nil || !strings.Contains(err.Error(), expected)) {
		t.Errorf("got error %v, expected one with %q", err, expected)
	}
}

func TestDefaultSchemeFormatsTheStoredNames(t *testing.T) {
	scheme := naming.NewDefaultScheme()
	if actual := scheme.FormatFixedName("acme", "web"); actual != "acme-web-info" {
		t.Errorf("got the fixed name %s", actual)
	}
	if actual := scheme.FormatImmutableName("acme", "web", hash); actual != "acme-web-info-0123456789" {
		t.Errorf("got the immutable name %s", actual)
	}
}

func TestHasHashSuffix(t *testing.T) {
	for _, test := range []struct {
		name, hash string
		expected   bool
	}{
		{"web-0123456789", hash, true},
		{"web-0123456780", hash, false},
		{"web0123456789", hash, false},
		{"web-0123", "0123", false},
		{"web-", "", false},
	} {
		if actual := naming.HasHashSuffix(test.name, test.hash); actual != test.expected {
			t.Errorf("HasHashSuffix(%q, %q) = %t", test.name, test.hash, actual)
		}
	}
}

func TestFormatFixedNameReplacesEveryPlaceholder(t *testing.T) {
	for pattern, expected := range map[string]string{
		"{app}":                "web",
		"{app}{tenant}":        "webacme",
		"{app}.{tenant}.{app}": "web.acme.web",
		"{{app}-{other}-{app":  "{web-{other}-{app",
	} {
		if actual := (naming.Scheme{Secret: pattern}).FormatFixedName("acme", "web"); actual != expected {
			t.Errorf("%s: got %s, expected %s", pattern, actual, expected)
		}
	}
}

func TestInjectionSpecOwns(t *testing.T) {
	spec := naming.InjectionSpec{
		Scheme:        naming.NewDefaultScheme(),
		FormerSchemes: []naming.Scheme{{Secret: "{app}-config"}},
		Tenant:        "acme",
		App:           "web",
	}
	for name, expected := range map[string]bool{
		"acme-web-info":             true,
		"acme-web-info-0123456789":  true,
		"web-config":                true,
		"web-config-abcdef0123":     true,
		"":                          false,
		"acme-api-info":             false,
		"other-web-info":            false,
		"acme-web-info-":            false,
		"acme-web-info0123456789":   false,
		"acme-web-info-012345678":   false,
		"acme-web-info-0123456789a": false,
		"acme-web-info-01234x6789":  false,
		"acme-web-info-ABCDEF0123":  false,
	} {
		if actual := spec.Owns(name); actual != expected {
			t.Errorf("Owns(%q) = %t", name, actual)
		}
	}
}

func TestSchemeValidate(t *testing.T) {
	for name, test := range map[string]struct {
		modify        func(*naming.Scheme)
		expectedError string
	}{
		"default":            {func(*naming.Scheme) {}, ""},
		"no tenant":          {func(s *naming.Scheme) { s.Secret = "{app}" }, ""},
		"no app":             {func(s *naming.Scheme) { s.Secret = "{tenant}" }, "every app the same Secret"},
		"unknown variable":   {func(s *naming.Scheme) { s.Secret = "{app}-{tier}" }, "names.secret"},
		"invalid key":        {func(s *naming.Scheme) { s.Key = "a/b" }, "names.key"},
		"invalid variable":   {func(s *naming.Scheme) { s.Env = "A=B" }, "names.env"},
		"invalid annotation": {func(s *naming.Scheme) { s.Annotation = "a/b/c" }, "names.annotation"},
	} {
		t.Run(name, func(t *testing.T) {
			scheme := naming.NewDefaultScheme()
			test.modify(&scheme)
			checkError(t, scheme.Validate(), test.expectedError)
		})
	}
}

func TestValidateName(t *testing.T) {
	for name, isValid := range map[string]bool{
		"web-1.eu":              true,
		strings.Repeat("a", 63): true,
		strings.Repeat("a", 64): false,
		"":                      false,
		"Web":                   false,
		"web_1":                 false,
		"web-":                  false,
	} {
		if err := naming.ValidateName("an app", name); (err == nil) != isValid {
			t.Errorf("%q: got error %v", name, err)
		}
	}
}
