package promql_test

import (
	"math/rand"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/quick"

	"github.com/tiersecret/kubectl-tiersecret/pkg/promql"
)

func TestExpand(t *testing.T) {
	names := map[string]string{"{app}": "web.v2", "{tenant}": `a"'{app}`}
	for query, expected := range map[string]string{
		`up{app="{app}"}`:                    `up{app="web.v2"}`,
		`up{app=~"{app}-.*"}`:                `up{app=~"web\\.v2-.*"}`,
		`up{app !~ '{app}', job="{app}"}`:    `up{app !~ 'web\\.v2', job="web.v2"}`,
		"up{app=~`{app}-\\d{2}`}":            `up{app=~"web\\.v2-\\d{2}"}`,
		"up{app=~`\\d`}":                     "up{app=~`\\d`}",
		"up{app=~ # it's {app}\n\"{app}\"}":  "up{app=~ # it's {app}\n\"web\\\\.v2\"}",
		`up{path="=~",app="{app}"}`:          `up{path="=~",app="web.v2"}`,
		`up{path="\")#",app="{app}"}`:        `up{path="\")#",app="web.v2"}`,
		`up{tenant="{tenant}"}`:              `up{tenant="a\"'{app}"}`,
		`up{tenant='{tenant}'}`:              `up{tenant='a"\'{app}'}`,
		`up{job="{other}",région="{app}"}`:   `up{job="{other}",région="web.v2"}`,
		`label_join(up,"a","b","c","{app}")`: `label_join(up,"a","b","c","web.v2")`,

		`label_replace(up{a="1",b="{app}"},"c","{app}","a","{app}")`: `label_replace(up{a="1",b="web.v2"},"c","web.v2","a","web\\.v2")`,
	} {
		if actual, err := promql.Expand(query, names); actual != expected || err != nil {
			t.Errorf("%s: got %s, %v; expected %s", query, actual, err, expected)
		}
	}
}

func TestMalformedQueryIsRejected(t *testing.T) {
	for query, expected := range map[string]string{
		`{app}_errors_total`: "{app} outside of a string",
		`up{app={app}}`:      "{app} outside of a string",
		`up{app="web}`:       `lacks a closing "`,
		`up{app="web\`:       `lacks a closing "`,
		`sum(rate(up[1m])`:   "lacks a closing )",
		`rate(up[1m)]`:       "unmatched )",
		`up}`:                "unmatched }",
	} {
		_, err := promql.Expand(query, map[string]string{"{app}": "web"})
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got %v, expected %q", query, err, expected)
		}
	}
}

// PromQL's strings have Go's escapes, and its regular expressions are Go's.
func TestAnyNameIsOneLiteralMatch(t *testing.T) {
	const alphabet = "a.-\"'`\\\n{}()[]|*+?^$#,"
	matchesOnlyItself := func(indexes []uint8, isRaw bool) bool {
		var name strings.Builder
		for _, index := range indexes {
			name.WriteByte(alphabet[int(index)%len(alphabet)])
		}
		query := map[bool]string{false: `=~"{app}"`, true: "=~`{app}`"}[isRaw]
		expanded, err := promql.Expand(query, map[string]string{"{app}": name.String()})
		pattern, unquoteErr := strconv.Unquote(strings.TrimPrefix(expanded, "=~"))
		return err == nil && unquoteErr == nil && pattern == regexp.QuoteMeta(name.String())
	}
	if err := quick.Check(
		matchesOnlyItself,
		&quick.Config{MaxCount: 500, Rand: rand.New(rand.NewSource(1))},
	); err != nil {
		t.Error(err)
	}
}
