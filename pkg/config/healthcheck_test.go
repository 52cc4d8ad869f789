package config

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestHealthChecksAreResolved(t *testing.T) {
	tenants, err := selectWithRollout(t, 1, `{checks: [
  {name: errors, prometheus: {url: "https://{namespace}:9090", query: 'up{a="{app}"}', min: 1, caFile: ca.pem}},
  {name: smoke, command: [./smoke, "{tenant}", 8080], interval: 5s, timeout: 1m, failureLimit: 3},
  {name: listed, command: [curl]}]}`)
	if err != nil {
		t.Fatal(err)
	}
	directory := filepath.Dir(tenants[0].ConfigPath)
	query := &PrometheusCheck{
		URL:    "https://{namespace}:9090",
		Query:  `up{a="{app}"}`,
		Min:    new(1.0),
		CAFile: filepath.Join(directory, "ca.pem"),
	}
	smoke := &CommandCheck{filepath.Join(directory, "smoke"), directory, []string{"{tenant}", "8080"}}
	expected := Verification{BakeTime: time.Minute, Timeout: 15 * time.Minute, Checks: []HealthCheck{
		{"errors", 30 * time.Second, 30 * time.Second, 2, query, nil},
		{"smoke", 5 * time.Second, time.Minute, 3, nil, smoke},
		{"listed", 30 * time.Second, 30 * time.Second, 2, nil, &CommandCheck{"curl", directory, []string{}}},
	}}
	if diff := cmp.Diff(expected, tenants[0].Verification); diff != "" {
		t.Error(diff)
	}
	if !expected.Checks[0].IsPerApp() || expected.Checks[1].IsPerApp() {
		t.Error("only the check with {app} must run for each app")
	}
}

func TestChecksAloneMakeNoWave(t *testing.T) {
	for section, hasWaves := range map[string]bool{
		"{checks: [{name: a, command: [a]}]}":   false,
		"{checks: [], timeout: 1m}":             false,
		"{checks: }":                            false,
		"{checks: [], waves: [{percent: 100}]}": true,
		"{timeout: 1m}":                         true,
	} {
		tenants, err := selectWithRollout(t, 1, section)
		if err != nil {
			t.Fatal(err)
		}
		verification := tenants[0].Verification
		expectedBakeTime := map[bool]time.Duration{false: time.Minute, true: 5 * time.Minute}[hasWaves]
		if (tenants[0].Wave != nil) != hasWaves || verification.BakeTime != expectedBakeTime ||
			verification.ChecksErr != nil {
			t.Errorf("%s: got %+v and %+v", section, tenants[0].Wave, verification)
		}
	}
}

func TestInvalidCheckIsReportedWithoutFailingSelection(t *testing.T) {
	query := func(fields string) string { return "[{name: a, prometheus: {" + fields + "}}]" }
	const server = "url: 'http://p', "
	for checks, expected := range map[string]string{
		"{name: a}":                                           "checks must be a list",
		"[{command: [a]}]":                                    "entry 1 needs a name",
		"[{name: a, command: [a]}, {name: a}]":                "entry 2 needs a name of its own",
		"[{name: a, name: b}]":                                "already defined",
		"[{name: a}]":                                         "either prometheus or command",
		"[{name: a, command: [a], prometheus: {}}]":           "either prometheus or command",
		"[{name: a, command: ./smoke}]":                       "command must be a list",
		"[{name: a, command: [a, {tenant}]}]":                 "must be text",
		"[{name: a, command: []}]":                            "names no program",
		"[{name: a, command: ['./{app}.sh']}]":                "has a placeholder",
		"[{name: a, command: [a], intervall: 1s}]":            `unknown key "intervall"`,
		"[{name: a, command: [a], interval: 30}]":             `"a": interval is "30"`,
		"[{name: a, command: [a], timeout: 0s}]":              "at least 100ms",
		"[{name: a, command: [a], failureLimit: 0}]":          "failureLimit is 0",
		"[" + strings.Repeat("{},", 21) + "]":                 "the limit is 20",
		query("url: 'p:9090', query: up, max: 1"):             "not an HTTP or HTTPS URL",
		query("url: 'http://u:CANARY@p', query: up"):          "has credentials",
		query(server + "caFile: ca.pem"):                      "no effect with an HTTP URL",
		query(server + "bearerTokenFromEnv: CANARY.a-b"):      "not the name of an environment variable",
		query(server + "max: 1"):                              "query is empty",
		query(server + "query: up"):                           "needs a finite max or min",
		query(server + "query: up, max: .nan"):                "needs a finite max or min",
		query(server + "query: up, max: 5%"):                  "max must be a number",
		query(server + "query: up, min: 2, max: 1"):           "min 2 is greater than max 1",
		query(server + "query: 'sum(up', max: 1"):             "lacks a closing )",
		query(server + "query: '{app}_errors_total', max: 1"): "outside of a string",
	} {
		tenants, err := selectWithRollout(t, 1, "{checks: "+checks+"}")
		if err != nil {
			t.Fatalf("%s: %v", checks, err)
		}
		err = tenants[0].Verification.ChecksErr
		if err == nil || !strings.Contains(err.Error(), expected) || strings.Contains(err.Error(), "CANARY") {
			t.Errorf("%s: got %v, expected %q", checks, err, expected)
		}
	}
}
