package document_test

import (
	"slices"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
)

func TestNewKeyNormalizesKeyPaths(t *testing.T) {
	for text, expected := range map[string]document.Key{
		"a.b":        "a.b",
		`["a"]["b"]`: "a.b",
		`a["b.c"].d`: `a["b.c"].d`,
		"a.b c":      `a["b c"]`,
		`["/etc"]`:   `["/etc"]`,
		"/etc/a.pem": "/etc/a.pem",
		"a..b":       "a..b",
	} {
		if actual := document.NewKey(text); actual != expected {
			t.Errorf("%s: got %s, expected %s", text, actual, expected)
		}
	}
}

func TestCovers(t *testing.T) {
	for _, testCase := range []struct {
		key, other document.Key
		expected   bool
	}{
		{"a", "a", true},
		{"a", "a.b.c", true},
		{"a", `a["b.c"]`, true},
		{"a", "ab", false},
		{"a.b", "a", false},
		{"a", `["a.b"]`, false},
		{`["a.b"]`, "a.b", false},
		{"db.pool-size", "$DB_POOL_SIZE", true},
		{"db.pool", "$DB_POOLSIZE", false},
		{"$A", "$A", true},
		{"/etc/a", "/etc/a", true},
		{"/etc/a", "/etc/a.pem", false},
	} {
		if actual := testCase.key.Covers(testCase.other); actual != testCase.expected {
			t.Errorf("%+v: got %t", testCase, actual)
		}
	}
}

func TestIsMatchedBy(t *testing.T) {
	for key, queries := range map[document.Key]struct{ matching, other []string }{
		"db.poolSize": {
			[]string{"db", "db.poolSize", "db.pool-size", `["db"].poolSize`},
			[]string{"", "d", "db.pool", "poolSize", "db.poolSize.max", "/db"},
		},
		`log["com.acme"]`:  {[]string{"log", `log["com.acme"]`, "log.com.acme", "log.com"}, []string{"log.co", "com.acme"}},
		"$DB_POOL_SIZE":    {[]string{"DB_POOL_SIZE", "db.pool-size", "db", "DB"}, []string{"", "d", "db.poo", "/db"}},
		"/etc/tls/a.pem":   {[]string{"/etc/tls/a.pem", "/etc/tls", "/etc"}, []string{"", "etc", "/etc/tls/a", "/et"}},
		document.FormatKey: {[]string{"format", "(format)"}, []string{"", "order"}},
		document.OrderKey:  {[]string{"order", "(order)"}, []string{"", "format"}},
	} {
		for _, query := range slices.Concat(queries.matching, queries.other) {
			if actual := key.IsMatchedBy(query); actual != slices.Contains(queries.matching, query) {
				t.Errorf("key %s, query %q: got %t", key, query, actual)
			}
		}
	}
}

func TestFormatKeysSortsDistinctNames(t *testing.T) {
	actual := document.FormatKeys([]document.Key{"b", "$A", "/f", "b", "A", document.FormatKey})
	if expected := []string{"(format)", "/f", "A", "b"}; !slices.Equal(actual, expected) {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}
