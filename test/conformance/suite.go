package main

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/schema"
	"github.com/tiersecret/kubectl-tiersecret/pkg/tenantname"
)

type suiteCase struct {
	Description   string         `json:"description"`
	Compatibility string         `json:"compatibility"`
	Schema        jsontext.Value `json:"schema"`
	Tests         []struct {
		Description string         `json:"description"`
		Data        jsontext.Value `json:"data"`
		IsValid     bool           `json:"valid"`
	} `json:"tests"`
}

// runSuite runs the tests of drafts 7 to 2020-12 in naming.FormatFile, which converts nothing.
func runSuite(out io.Writer, directory string) error {
	paths, _ := filepath.Glob(filepath.Join(directory, "validation", "tests", "*.json")) // the pattern is valid
	if len(paths) == 0 {
		return fmt.Errorf("%s has no files in validation/tests", directory)
	}
	counts := map[string]int{}
	for _, path := range paths {
		var file struct {
			Cases []suiteCase `json:"tests"`
		}
		text, err := os.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(text, &file)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		for _, testCase := range file.Cases {
			for release, dialect := range map[int]string{
				7:    "http://json-schema.org/draft-07/schema#",
				2019: "https://json-schema.org/draft/2019-09/schema",
				2020: "https://json-schema.org/draft/2020-12/schema",
			} {
				if testCase.appliesTo(release) {
					testCase.run(out, filepath.Base(path), dialect, counts)
				}
			}
		}
	}
	printLine(out, "JSON Schema: %v", counts)
	return nil
}

// appliesTo evaluates a list of ranges such as "4,<=6,2019" or "=3,7".
func (c suiteCase) appliesTo(release int) bool {
	isInRange := c.Compatibility == "" || strings.HasPrefix(c.Compatibility, "<=")
	for constraint := range strings.SplitSeq(c.Compatibility, ",") {
		bound, _ := strconv.Atoi(strings.TrimLeft(constraint, "<=")) // 0 for no constraint
		switch {
		case strings.HasPrefix(constraint, "=") && release == bound:
			return true
		case strings.HasPrefix(constraint, "<=") && release <= bound:
			return isInRange
		default:
			isInRange = !strings.Contains(constraint, "=") && release >= bound
		}
	}
	return isInRange
}

// run counts the outcome of each test. Those of formats, which a validator need not assert, are counted apart.
func (c suiteCase) run(out io.Writer, fileName, dialect string, counts map[string]int) {
	compiled, err := schema.Compile("schema.json", func(name string) ([]byte, error) {
		if filepath.Base(name) != "schema.json" {
			return nil, os.ErrNotExist
		}
		return addDialect(c.Schema, dialect), nil
	})
	topic := "keywords"
	if strings.HasPrefix(fileName, "format-") {
		topic = "formats"
	}
	for _, test := range c.Tests {
		value := bindJSON(test.Data, naming.FormatFile)
		switch {
		case err != nil && strings.Contains(err.Error(), "cannot load http"):
			counts[topic+" that need the network"]++
		case err == nil && value != nil && test.IsValid == isValid(compiled, value):
			counts[topic+" that agree"]++
		default:
			counts[topic+" that disagree"]++
			printLine(out, "%s: %s: %s: %v", fileName, c.Description, test.Description, err)
		}
	}
}

func isValid(compiled *schema.Schema, value *document.Binding) bool {
	return len(compiled.GetView("").Validate(value, tenantname.Matcher{}).Violations) == 0
}

func addDialect(text []byte, dialect string) []byte {
	var keywords map[string]jsontext.Value
	if json.Unmarshal(text, &keywords) != nil || len(keywords) == 0 || keywords["$schema"] != nil {
		return text
	}
	return fmt.Appendf(nil, `{"$schema":%q,%s`, dialect, bytes.TrimPrefix(text, []byte("{")))
}
