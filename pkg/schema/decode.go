package schema

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
)

// maxDepth allows two levels of a schema for each level of a document, and some more.
const maxDepth = 200

// decodeFile returns the JSON value of a file, which is YAML if its name says so.
func decodeFile(path string, text []byte) (any, error) {
	if extension := strings.ToLower(filepath.Ext(path)); extension == ".yaml" || extension == ".yml" {
		var err error
		if text, err = convertYAML(text); err != nil {
			return nil, err
		}
	}
	if err := validateJSON(text); err != nil {
		return nil, err
	}
	return jsonschema.UnmarshalJSON(bytes.NewReader(text))
}

// validateJSON finds what the library's decoder accepts or cannot locate, such as a duplicate key.
func validateJSON(text []byte) error {
	decoder := jsontext.NewDecoder(bytes.NewReader(text))
	for {
		_, err := decoder.ReadToken()
		syntaxErr, isSyntaxError := errors.AsType[*jsontext.SyntacticError](err)
		switch {
		case isSyntaxError:
			line := bytes.Count(text[:syntaxErr.ByteOffset], []byte("\n")) + 1
			return fmt.Errorf("line %d: invalid JSON: %w", line, syntaxErr.Err)
		case err != nil:
			return errors.New("the file is empty")
		case decoder.StackDepth() > maxDepth:
			return fmt.Errorf("it is nested more than %d levels deep", maxDepth)
		case decoder.StackDepth() == 0:
			return nil
		}
	}
}

func convertYAML(text []byte) ([]byte, error) {
	var root yaml.Node
	if err := yaml.Unmarshal(text, &root); err != nil || root.IsZero() {
		return nil, err
	}
	retagAsText(&root)
	var content any
	if err := root.Decode(&content); err != nil {
		return nil, err
	}
	converted, err := json.Marshal(content)
	if len(converted) > 4*MaxFileBytes {
		return nil, fmt.Errorf("its aliases expand to more than %d bytes", 4*MaxFileBytes)
	}
	return converted, err
}

// retagAsText keeps keys such as 404, and dates, as the strings that they would be in JSON.
func retagAsText(node *yaml.Node) {
	for index, child := range node.Content {
		isKey := node.Kind == yaml.MappingNode && index%2 == 0 && child.Tag != "!!merge"
		if child.Kind == yaml.ScalarNode && (isKey || child.Tag == "!!timestamp") {
			child.Tag = "!!str"
		}
		retagAsText(child)
	}
}
