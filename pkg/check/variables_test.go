package check_test

import (
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

func TestReservedVariables(t *testing.T) {
	const path = `{"path":"CANARY"}`
	isError, isWarning := []string{"error variable-reserved path"}, []string{"warning variable-reserved path"}
	scenarios := map[string]scenario{
		"a new tenant":    {after: path, expected: isError},
		"a new key":       {before: `{"a":1}`, after: `{"a":1,"path":"CANARY"}`, expected: isError},
		"a delivered key": {before: `{"path":"other"}`, after: path, expected: isWarning},
		"--allow":         {after: path, allowed: []string{"variable-reserved"}, expected: isWarning},
		"mixed case":      {after: `{"Home":"x"}`, expected: []string{"error variable-reserved Home"}},
		"a nested key": {
			after:    `{"ld":{"preload":"x"}}`,
			expected: []string{"error variable-reserved ld.preload"},
		},
		"dashes": {
			after:    `{"JAVA-TOOL-OPTIONS":"x"}`,
			expected: []string{"error variable-reserved JAVA-TOOL-OPTIONS"},
		},
		"the exact spelling": {after: `{"PATH":"x","LD":{"PRELOAD":"x"},"JAVA_TOOL_OPTIONS":"x"}`},
		"other variables":    {after: `{"api":{"path":"x"},"home":{"url":"x"},"ldap":"x"}`},
		"null":               {after: `{"a":1,"path":"x","_perApp":{"web":{"path":null}}}`},
	}
	for name, s := range scenarios {
		s.format = naming.FormatEnv
		scenarios[name] = s
	}
	scenarios["another format"] = scenario{after: path}
	runScenarios(t, scenarios)
}
