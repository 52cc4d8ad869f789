package profile

import (
	"encoding/json/jsontext"
	"encoding/json/v2"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
)

// TypeList is the keyword type of a Schema.
type TypeList []document.Type

// MarshalJSON writes a single type without a list.
func (l TypeList) MarshalJSON() ([]byte, error) {
	if len(l) == 1 {
		return json.Marshal(l[0])
	}
	return json.Marshal([]document.Type(l))
}

// Encode returns indented JSON with sorted properties, and a final newline.
func (s *Schema) Encode() []byte {
	encoded, _ := json.Marshal(s, json.Deterministic(true), jsontext.WithIndent("  ")) // its keys came from valid JSON
	return append(encoded, '\n')
}
