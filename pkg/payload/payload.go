// Package payload defines the content of an app's Secret in every format, and its hash. It is pure.
package payload

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// Payload is everything that an app receives. It is immutable, so apps and tenants can share its data.
type Payload struct {
	Projection naming.Projection
	// JSON is the app's merged value. A Secret in naming.FormatEnv does not contain it, so FromData leaves it empty
	// there.
	JSON sensitive.Bytes
	// Entries has the variables and the files, by data key.
	Entries map[string]sensitive.Bytes
}

// FromData returns the payload in a Secret's data. schemeKey is naming.Scheme.Key. The result omits a key that the data
// lacks. With envFrom every key is a variable, so the result then includes the keys that projection does not list.
func FromData(projection naming.Projection, schemeKey string, data map[string][]byte) Payload {
	if projection.UsesEnvFrom() {
		projection.Variables = slices.Sorted(maps.Keys(data))
	}
	payload := Payload{Projection: projection}
	jsonKey := projection.GetJSONKey(schemeKey)
	for _, key := range projection.ListDataKeys(schemeKey) {
		switch content, isPresent := data[key]; {
		case !isPresent:
		case key == jsonKey:
			payload.JSON = sensitive.New(content)
		case payload.Entries == nil:
			payload.Entries = map[string]sensitive.Bytes{key: sensitive.New(content)}
		default:
			payload.Entries[key] = sensitive.New(content)
		}
	}
	return payload
}

// ToData returns the data of the Secret.
func (p Payload) ToData(schemeKey string) map[string][]byte {
	data := make(map[string][]byte, len(p.Entries)+1)
	if key := p.Projection.GetJSONKey(schemeKey); key != "" {
		data[key] = p.JSON.Reveal()
	}
	for key, content := range p.Entries {
		data[key] = content.Reveal()
	}
	return data
}

// IsEmpty reports whether the payload has no data: the app has no config, or only its Secret's metadata was read.
func (p Payload) IsEmpty() bool { return len(p.JSON.Reveal()) == 0 && len(p.Entries) == 0 }

// CountBytes returns the size of the Secret's data, as the API server counts it.
func (p Payload) CountBytes() int {
	byteCount := 0
	for _, content := range p.ToData("json") {
		byteCount += len(content)
	}
	return byteCount
}

// Contains reports whether text occurs in any of the payload's data.
func (p Payload) Contains(text string) bool {
	return slices.ContainsFunc(
		append(slices.Collect(maps.Values(p.Entries)), p.JSON),
		func(content sensitive.Bytes) bool {
			return bytes.Contains(content.Reveal(), []byte(text))
		},
	)
}

// ComputeHash returns the hash of the payload, which is stored and so must never change.
// For the zero Projection it is the SHA-256 of the JSON. For any other it is that of a listing of the format and of
// each part's hash and name.
func (p Payload) ComputeHash() string {
	if p.Projection.IsZero() {
		return p.JSON.Hash()
	}
	listing := fmt.Appendf(nil, "%s\n", p.Projection.Format)
	addEntry := func(name, key string) {
		if content, isPresent := p.Entries[key]; isPresent {
			listing = fmt.Appendf(listing, "%s %s\n", content.Hash(), name)
		}
	}
	if p.Projection.GetJSONKey("json") != "" {
		listing = fmt.Appendf(listing, "%s %s\n", p.JSON.Hash(), cmp.Or(p.Projection.MountPath, "-"))
	}
	for _, name := range p.Projection.Variables {
		addEntry(name, name)
	}
	for _, mountPath := range p.Projection.Files {
		addEntry(mountPath, naming.FormatFileKey(mountPath))
	}
	sum := sha256.Sum256(listing)
	return hex.EncodeToString(sum[:])
}
