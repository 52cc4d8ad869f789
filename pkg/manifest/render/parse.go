package render

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"

	yamlv2 "go.yaml.in/yaml/v2"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

const separator = "---"

var errNoKind = errors.New("this is not a Kubernetes object: it has no kind")

// part is the text of one document.
type part struct {
	origin yamledit.Origin
	text   []byte
}

// parseDocuments returns the objects in a stream. With an error, it returns those that precede the error.
func parseDocuments(origin yamledit.Origin, text []byte, budget *yamledit.MemoryBudget) ([]document, error) {
	if bytes.Count(text, []byte("\n"+separator)) > MaxDocuments {
		return nil, usererror.New("%s has more than %d documents", origin.Name, MaxDocuments).
			Hint("move some of them into another app")
	}
	parts, isJSON := splitJSON(origin.Name, text)
	if !isJSON {
		parts = splitYAML(origin, text)
	}
	var documents []document
	for _, part := range parts {
		file, err := yamledit.ParsePart(part.origin, part.text)
		if err != nil {
			return documents, err
		}
		switch roots := file.Documents(); {
		case len(roots) > 1:
			return documents, usererror.New("%s: kubectl would not detect the start of this document", roots[1].Position()).
				Hint("put %s on a line of its own, and end lines with LF or CRLF", separator)
		case len(roots) == 0 || roots[0].IsNull():
			continue
		case roots[0].Get("kind").Text() == "":
			return documents, usererror.New("%s: %w", roots[0].Position(), errNoKind).
				Hint("add its apiVersion and kind, or remove it")
		}
		next := document{part: part, inventory: workload.NewInventory(file.Documents()...)}
		if len(next.inventory.Workloads) > 0 {
			if err := budget.Add(file); err != nil {
				return documents, err
			}
			next.parsed = file
		}
		documents = append(documents, next)
	}
	return documents, nil
}

// convertArrayToList makes a List of a JSON array of objects, which Jsonnet prints.
// It returns any other text unchanged.
func convertArrayToList(text []byte) []byte {
	items, isArray := bytes.CutPrefix(bytes.TrimSpace(text), []byte("["))
	if !isArray || !bytes.HasPrefix(bytes.TrimSpace(items), []byte("{")) {
		return text
	}
	return slices.Concat([]byte(`{"apiVersion":"v1","kind":"List","items":`), text, []byte("}"))
}

// splitYAML splits at separator lines as kubectl does, and terminates the last line.
func splitYAML(origin yamledit.Origin, text []byte) []part {
	parts, number := []part{{origin: origin}}, origin.Line
	for line := range bytes.Lines(text) {
		if number > 0 {
			number++
		}
		rest, isSeparator := bytes.CutPrefix(line, []byte(separator))
		rest = bytes.TrimSpace(rest)
		if isSeparator && (len(rest) == 0 || rest[0] == '#') {
			parts = append(parts, part{origin: yamledit.Origin{Name: origin.Name, Line: number}})
			continue
		}
		last := &parts[len(parts)-1]
		last.text = append(last.text, line...)
		if !bytes.HasSuffix(line, []byte("\n")) {
			last.text = append(last.text, '\n')
		}
	}
	return parts
}

// splitJSON converts a stream of JSON objects to YAML, because the YAML parsers reject some JSON escapes.
func splitJSON(name string, text []byte) (parts []part, ok bool) {
	origin := yamledit.Origin{Name: name}
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) || yamledit.CheckSize(origin, text) != nil {
		return nil, false
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	for {
		var object any
		if err := decoder.Decode(&object); err != nil {
			return parts, errors.Is(err, io.EOF)
		}
		if !isShallow(object, yamledit.MaxDepth) { // indenting it would take quadratic space
			return nil, false
		}
		converted, err := yamlv2.Marshal(object)
		if err != nil {
			return nil, false
		}
		parts = append(parts, part{origin: origin, text: converted})
	}
}

func isShallow(value any, levels int) bool {
	shallow := levels > 0
	switch value := value.(type) {
	case map[string]any:
		for _, child := range value {
			shallow = shallow && isShallow(child, levels-1)
		}
	case []any:
		for _, child := range value {
			shallow = shallow && isShallow(child, levels-1)
		}
	}
	return shallow
}
