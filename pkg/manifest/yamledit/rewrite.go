package yamledit

import (
	"reflect"

	yamlv2 "go.yaml.in/yaml/v2"
)

// Rewrite applies edits to a file with one document, and serializes the result. It expands aliases
// and discards layout and comments, so it accepts edits that Splice rejects with ErrShared.
func (f *File) Rewrite(edits []Edit) ([]byte, error) {
	document, err := decodeText(f.text)
	if err != nil {
		return nil, newNoJSONFormError(f.roots[0])
	}
	for _, edit := range edits {
		if err := edit.checkType(); err != nil {
			return nil, err
		}
		document = edit.applyTo(document)
	}
	// kubectl parses with yaml.v2, whose encoder quotes strings such as "on" and "1_000".
	text, err := yamlv2.Marshal(document)
	if err != nil {
		return nil, newNoJSONFormError(f.roots[0])
	}
	if read, err := decodeText(text); err != nil || !reflect.DeepEqual(read, document) {
		return nil, newNoJSONFormError(f.roots[0])
	}
	return text, nil
}
