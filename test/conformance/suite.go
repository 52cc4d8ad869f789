package main

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/schema"
	"github.com/tiersecret/kubectl-tiersecret/pkg/tenantname"
)

type suiteGroup struct {
	Description string         `json:"description"`
	Schema      jsontext.Value `json:"schema"`
	Tests       []struct {
		Description string         `json:"description"`
		Data        jsontext.Value `json:"data"`
		IsValid     bool           `json:"valid"`
	} `json:"tests"`
}

// runSuite runs the required tests of each draft in naming.FormatFile, which converts nothing.
func runSuite(out io.Writer, directory string) error {
	for _, draft := range []struct{ name, dialect string }{
		{"draft7", "http://json-schema.org/draft-07/schema#"},
		{"draft2019-09", "https://json-schema.org/draft/2019-09/schema"},
		{"draft2020-12", "https://json-schema.org/draft/2020-12/schema"},
	} {
		paths, _ := filepath.Glob(filepath.Join(directory, "tests", draft.name, "*.json")) // the pattern is valid
		counts := map[string]int{}
		for _, path := range paths {
			var groups []suiteGroup
			text, err := os.ReadFile(path)
			if err == nil {
				err = json.Unmarshal(text, &groups)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			for _, group := range groups {
				group.run(out, path, draft.dialect, counts)
			}
		}
		printLine(out, "%s: %v", draft.name, counts)
	}
	return nil
}

// run counts the outcome of each test.
func (g suiteGroup) run(out io.Writer, path, dialect string, counts map[string]int) {
	compiled, err := schema.Compile("schema.json", func(name string) ([]byte, error) {
		if filepath.Base(name) != "schema.json" {
			return nil, os.ErrNotExist
		}
		return addDialect(g.Schema, dialect), nil
	})
	for _, test := range g.Tests {
		value, outcome := bindJSON(test.Data, naming.FormatFile), "disagree"
		switch {
		case err != nil && strings.Contains(err.Error(), "cannot load http"):
			outcome = "refused, needs the network"
		case err != nil || value == nil:
		case test.IsValid == (len(compiled.GetView("").Validate(value, tenantname.Matcher{}).Violations) == 0):
			outcome = "agree"
		case filepath.Base(path) == "format.json" && strings.Contains(test.Description, "only an annotation"):
			outcome = "format is asserted"
		}
		if counts[outcome]++; outcome == "disagree" {
			printLine(out, "%s: %s: %s: %v", path, g.Description, test.Description, err)
		}
	}
}

func addDialect(text []byte, dialect string) []byte {
	rest, isObject := bytes.CutPrefix(text, []byte("{"))
	if !isObject || bytes.Contains(text, []byte(`"$schema"`)) || string(bytes.TrimSpace(rest)) == "}" {
		return text
	}
	return fmt.Appendf(nil, `{"$schema":%q,%s`, dialect, rest)
}
