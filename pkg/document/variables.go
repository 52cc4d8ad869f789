package document

import (
	"bytes"
	"encoding/json/jsontext"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
)

// maxVariableNameBytes limits the total length of an app's variable names, which an annotation of its Secret lists.
const maxVariableNameBytes = 32 << 10

var variableKeyPattern = regexp.MustCompile(`^[A-Za-z0-9_.-]+$`)

// formatVariableName returns the variable of a key path in naming.FormatEnv, or "" if the path gives no valid name.
func formatVariableName(keyPath path) string {
	for _, key := range keyPath {
		if !variableKeyPattern.MatchString(key) {
			return ""
		}
	}
	name := strings.Map(func(char rune) rune {
		if char == '.' || char == '-' {
			return '_'
		}
		return char
	}, strings.ToUpper(strings.Join(keyPath, "_")))
	if len(name) > validation.DNS1123SubdomainMaxLength || '0' <= name[0] && name[0] <= '9' {
		return ""
	}
	return name
}

// flattenVariables returns a variable for each leaf of tree that is not null.
// It omits a leaf for which it adds a finding, and stops at a limit or once further findings would be dropped.
func flattenVariables(tree *node, findings *collector) map[string]sensitive.Bytes {
	if len(tree.members) == 0 {
		return nil
	}
	type definition struct {
		keyPath string
		leaf    *node
	}
	variables := map[string]sensitive.Bytes{}
	definitions := map[string]definition{}
	leafCount, nameByteCount := 0, 0
	tree.visitLeaves(nil, func(keyPath path, leaf *node) {
		rejectedCount := leafCount - len(variables)
		hasReachedLimit := nameByteCount > maxVariableNameBytes || rejectedCount == MaxFindingsPerCode
		if leaf.kind == kindNull || hasReachedLimit {
			return
		}
		leafCount++
		name := formatVariableName(keyPath)
		text := leaf.formatVariableValue()
		switch other, isDefined := definitions[name]; {
		case name == "":
			findings.add(
				Error,
				"variable-invalid",
				leaf,
				keyPath,
				keyPath.String()+" gives no valid variable name",
				"use at most 253 ASCII letters, digits, dots, dashes and underscores, with no digit first; or set it to null in the app's block",
			)
		case isDefined:
			findings.add(
				Error,
				"variable-collision",
				leaf,
				keyPath,
				fmt.Sprintf(
					"%s and %s (%s) are both the variable %s",
					keyPath,
					other.keyPath,
					other.leaf.layer.getOrigin(),
					name,
				),
				"rename one of them; to override a key, spell and nest it the same way",
			)
		case bytes.IndexByte(text, 0) >= 0:
			findings.add(
				Error,
				"variable-nul",
				leaf,
				keyPath,
				fmt.Sprintf("%s contains a NUL character, which the variable %s cannot hold", keyPath, name),
				"remove it, encode the value as Base64, or use format: file",
			)
		case len(text) > getMaxVariableBytes(name):
			findings.add(
				Error,
				"value-too-large",
				leaf,
				keyPath,
				fmt.Sprintf(
					"the variable %s is over %d bytes, so its container could not start",
					name,
					getMaxVariableBytes(name),
				),
				useFileFormatHint,
			)
		default:
			variables[name] = sensitive.New(text)
			definitions[name] = definition{keyPath.String(), leaf}
			nameByteCount += len(name)
			if nameByteCount > maxVariableNameBytes {
				findings.add(
					Error,
					"value-too-large",
					leaf,
					keyPath,
					fmt.Sprintf(
						"at %s, the names of one app's variables exceed %d bytes", keyPath, maxVariableNameBytes,
					),
					useFileFormatHint,
				)
			}
		}
	})
	return variables
}

// formatVariableValue returns a string without its quotes and escapes, and anything else as JSON.
func (n *node) formatVariableValue() []byte {
	if n.kind != kindString {
		return n.encode(nil)
	}
	text, _ := jsontext.AppendUnquote([]byte{}, n.scalar) // the parser has validated it
	return text
}

// getMaxVariableBytes returns the length of the longest value that Linux accepts for the variable.
func getMaxVariableBytes(name string) int {
	const maxEnvString = 131072
	return maxEnvString - len(name) - len("=\x00")
}
