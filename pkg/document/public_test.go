package document_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
)

func newPublicKeys(t *testing.T, patterns ...string) document.PublicKeys {
	t.Helper()
	parsed, err := document.ParseKeyPatterns(patterns)
	if err != nil {
		t.Fatal(err)
	}
	return document.PublicKeys{Patterns: parsed, Rotating: []document.Key{"feature.token"}}
}

func TestFormatValueMasksCredentials(t *testing.T) {
	for text, expected := range map[string]string{
		"plain text, and ops@example.com":                     "plain text, and ops@example.com",
		"jdbc:mysql://db:3306/a?useSSL=true&tag=CANARY":       "jdbc:mysql://db:3306/a?useSSL=true&tag=***",
		"postgres://user:CANARY@db/a":                         "postgres://***@db/a",
		"redis://:CAN/AR?Y=@x@db":                             "redis://***@db",
		"jdbc:oracle:thin:user/CANARY@db:1521":                "jdbc:oracle:thin:***@db:1521",
		"jdbc:sqlserver://db;databaseName=a;password={C;ANA}": "jdbc:sqlserver://db;databaseName=a;password=***",
		"jdbc:mysql://db/a?password=x@CANARY":                 "jdbc:mysql://***",
		"Server=db;Pwd=CANARY;":                               "Server=db;Pwd=***",
		"user:CANARY@tcp(db)/a":                               "***@tcp(db)/a",
		"https://a/x#access_token=CANARY":                     "https://a/x#access_token=***",
	} {
		content := payload.Payload{JSON: sensitive.New([]byte(`{"url":[` + strconv.Quote(text) + `]}`))}
		leaf := document.BindValue(document.Value{Payload: content}, nil).FindKey("url")
		actual := newPublicKeys(t, "url").FormatValue(leaf)
		if actual != `["`+expected+`"]` {
			t.Errorf("%s: got %s, expected %s", text, actual, expected)
		}
	}
}

func TestAddValuesShowsOnlyPublicKeys(t *testing.T) {
	const text = `{"db":{"jdbcUrl":"v%d","password":"CANARY%[1]d"},"feature":{"a":{"b":%[1]d},"token":"CANARY%[1]d"},` +
		`"feature_secret":"CANARY%[1]d"}`
	for _, format := range []naming.Format{naming.FormatSpringJSON, naming.FormatEnv, naming.FormatFile} {
		resolveVersion := func(version int) payload.Payload {
			tier := document.Tier{Document: document.Parse("doc", sensitive.New(fmt.Appendf(nil, text, version)))}
			stack := document.Stack{Tiers: []document.Tier{tier}, Apps: []string{"web"}}
			stack.Formats.Default.Format = format
			values, _ := stack.Resolve()
			return values["web"].Payload
		}
		first, after := resolveVersion(1), resolveVersion(2)
		before := payload.FromData(first.Projection, "key", first.ToData("key"))
		public, actual := newPublicKeys(t, "db.jdbc-url", "db", "feature.*"), ""
		for _, change := range public.AddValues(document.DiffPayloads(before, after), before, after).Changes {
			actual += change.Before + change.After
		}
		if expected := `"v1""v2"12`; actual != expected {
			t.Errorf("%s: got %s, expected %s", format, actual, expected)
		}
	}
}

func TestParseKeyPatternsRejects(t *testing.T) {
	for _, text := range []string{"", "*", "*.*", "feat*", "/etc/tls.key"} {
		if _, err := document.ParseKeyPatterns([]string{text}); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
