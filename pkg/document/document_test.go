package document_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
)

// newStack returns a stack with one tier per text, for the apps web and api.
func newStack(texts ...string) document.Stack {
	s := document.Stack{Tenant: "tenant-a", Apps: []string{"api", "web"}, Env: "SPRING_APPLICATION_JSON"}
	for i, text := range texts {
		s.Tiers = append(
			s.Tiers,
			document.Tier{Document: document.Parse(fmt.Sprint("tier", i), sensitive.New([]byte(text)))},
		)
	}
	return s
}

func encodeUTF16(t *testing.T, order unicode.Endianness, text string) string {
	t.Helper()
	encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func TestValues(t *testing.T) {
	const plain = `{"k":"서","n":1}`
	for name, c := range map[string]struct{ text, web string }{
		"numbers keep their text": {`{"id":9007199254740993,"rate":1.10,"n":1e3,"z":-0}`, `{"id":9007199254740993,"rate":1.10,"n":1e3,"z":-0}`},
		"escapes are jq's": {
			`{"url":"h/d?a=1&b=<2>","u":"\/","k":"\uc11c","e":"\ud83d\ude00","c":"\u007f\u0001\u0009\u2028"}`,
			`{"url":"h/d?a=1&b=<2>","u":"/","k":"서","e":"😀","c":"\u007f\u0001\t` + "\u2028" + `"}`,
		},
		"falsy values override":              {`{"n":1,"on":true,"s":"x","_perApp":{"web":{"n":0,"on":false,"s":""}}}`, `{"n":0,"on":false,"s":""}`},
		"blocks merge with each other first": {`{"x":{"keep":1},"_perApp":{"web":{"x":0},"web,api":{"x":{"new":2}}}}`, `{"x":{"keep":1,"new":2}}`},
		"null stays, arrays replace, {} clears nothing": {
			`{"a":1,"b":[1,2],"c":{"d":1},"_perApp":{"web":{"a":null,"b":[3],"c":{}}}}`, `{"a":null,"b":[3],"c":{"d":1}}`,
		},
		"names are trimmed":            {`{"_perApp":{" web ,api,":{"a":1}}}`, `{"a":1}`},
		"a null _perApp has no blocks": {`{"a":1,"_perApp":null}`, `{"a":1}`},
		"no config":                    {`{"_perApp":{"api":{"a":1}}}`, ``},
		"a deeper perApp is a key":     {`{"limit":{"perApp":5}}`, `{"limit":{"perApp":5}}`},
		"placeholders stay":            {`{"a":"${x}#{y}"}`, `{"a":"${x}#{y}"}`},
		"indented with CRLF":           {"{\r\n\t\"k\": \"서\",\r\n\t\"n\": 1\r\n}\r\n", plain},
		"UTF-8 with a BOM":             {"\ufeff" + plain, plain},
		"UTF-16LE":                     {encodeUTF16(t, unicode.LittleEndian, plain), plain},
		"UTF-16BE":                     {encodeUTF16(t, unicode.BigEndian, plain), plain},
	} {
		t.Run(name, func(t *testing.T) {
			values, findings := newStack(c.text).Resolve()
			if err := findings.Err(); err != nil {
				t.Fatal(err)
			}
			if actual := string(values["web"].JSON.Reveal()); actual != c.web {
				t.Errorf("got %s, expected %s", actual, c.web)
			}
		})
	}
}

// The digest is from sha256sum. A different hash would roll out every app of every user.
func TestHashIsPinned(t *testing.T) {
	values, _ := newStack(`{ "b": "서&", "a": [1.0, null], "_perApp": {"web": {"c": {}}} }`).Resolve()
	actual, expected := values["web"].Hash, "07915a4601331dc5140bb1d174a6ce5877dfa8d2a46a352ca5ad8e6cf8fac083"
	if actual != expected {
		t.Errorf("got %s, expected %s", actual, expected)
	}
}

func TestTiersMergeInOrder(t *testing.T) {
	s := newStack(`{"a":1,"b":1,"_perApp":{"web":{"c":1}}}`, `{"b":2,"c":2}`, `{"d":3}`)
	s.Tiers[2].Apps = []string{"api"}
	values, _ := s.Resolve()
	actual := map[string]string{"web": string(values["web"].JSON.Reveal()), "api": string(values["api"].JSON.Reveal())}
	diff := cmp.Diff(map[string]string{"web": `{"a":1,"b":2,"c":2}`, "api": `{"a":1,"b":2,"c":2,"d":3}`}, actual)
	if diff != "" {
		t.Error(diff)
	}
}

func TestValueLimitIsExact(t *testing.T) {
	const maxValueBytes = 131047
	for size, isRejected := range map[int]bool{maxValueBytes: false, maxValueBytes + 1: true} {
		_, findings := newStack(`{"a":"` + strings.Repeat("x", size-len(`{"a":""}`)) + `"}`).Resolve()
		if actual := findings.Err() != nil; actual != isRejected {
			t.Errorf("%d bytes: rejected is %t", size, actual)
		}
	}
}

func formatDifference(difference document.Difference) string {
	var changes []string
	for _, change := range difference.Changes {
		changes = append(changes, fmt.Sprintf("{%s %s %s%s}", change.Op, change.Path, change.Note, change.NewType))
	}
	return fmt.Sprint(changes, " ", difference.Note)
}

func TestDiff(t *testing.T) {
	for _, c := range []struct{ before, after, expected string }{
		{`{"a":{"b":1,"c":2},"d":[1]}`, `{"a":{"b":2,"e":{"f":1}},"d":[1,2]}`, `[{changed a.b } {added a.e.f } {removed a.c } {changed d }] `},
		{``, `{"a.b":1,"x\u001b":{}}`, `[{added ["a.b"] } {added ["x\x1b"] }] `},
		{`{"a":1,"b":2}`, `{"b":2,"a":1}`, `[] only the order of keys changed`},
		{`{ "a": "\/" }`, `{"a":"/"}`, `[] only spacing or escapes changed`},
		{`{"a":[1]}`, `{"a":[1.0]}`, `[{changed a the numbers are equal in jq, but tiersecret preserves the source's text}] `},
		{`{"a":1}`, `{"a":"1"}`, `[{changed a string}] `},
		{`CANARY`, `{"a":1}`, `[] the Secret's data is not a JSON object`},
	} {
		difference := document.Diff(sensitive.New([]byte(c.before)), sensitive.New([]byte(c.after)))
		if actual := formatDifference(difference); actual != c.expected {
			t.Errorf("%s to %s:\ngot  %s\nexpected %s", c.before, c.after, actual, c.expected)
		}
	}
}

func TestListKeyPaths(t *testing.T) {
	for value, expected := range map[string]string{
		`{"a":{"b":1,"c":{}},"d.e":[{"f":1}]}`: `a.b a.c ["d.e"]`, `{}`: "", ``: "", `CANARY`: "",
	} {
		if actual := strings.Join(document.ListKeyPaths(sensitive.New([]byte(value))), " "); actual != expected {
			t.Errorf("%s: got %q, expected %q", value, actual, expected)
		}
	}
}

func TestHasCommonKeys(t *testing.T) {
	for text, expected := range map[string]bool{`{"a":null}`: true, `{"_perApp":{"web":{"a":1}}}`: false, `{}`: false, `[`: false} {
		if actual := document.Parse("tier", sensitive.New([]byte(text))).HasCommonKeys(); actual != expected {
			t.Errorf("%s: got %t, expected %t", text, actual, expected)
		}
	}
}

func TestExplain(t *testing.T) {
	s := newStack(
		`{"db":{"jdbcUrl":"a","pool":1},"x":0,"list":[1]}`,
		`{"db":{"jdbcUrl":"b"},"_perApp":{"web":{"db":{"jdbcUrl":"c"},"x":{"y":1}}}}`,
	)
	const url, pool = `db.jdbcUrl tier1 block "web" [tier1 common tier0 common];`, `db.pool tier0 common [];`
	for key, expected := range map[string]string{
		"db.jdbcUrl": url, "db.jdbc-url": url, "db.jdbc_url": url, "DB_JDBCURL": url, "DB_JDBC_URL": url, "db": url + pool,
		"x": `x.y tier1 block "web" [tier0 common];`, "list[0]": `list tier0 common [];`, "db.jdbc": "", "d": "",
	} {
		settings, err := s.Explain("web", key)
		var text strings.Builder
		for _, setting := range settings {
			fmt.Fprintf(&text, "%s %s %v;", setting.Path, setting.SetBy, setting.Overridden)
		}
		if actual := text.String(); actual != expected || (err != nil) != (expected == "") {
			t.Errorf("%s: got %q and error %v, expected %q", key, actual, err, expected)
		}
	}
}
