package document

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"maps"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

const decodeBase64 = "base64"

// Extraction says how a file's content is made from its source. The zero value takes the source byte for byte.
type Extraction struct {
	// Key is empty, or names a key of the source as in a KeyMap.
	Key string `json:"key,omitempty" yaml:"key"`
	// Decode is empty or "base64". It applies after Key.
	Decode string `json:"decode,omitempty" yaml:"decode"`
}

// Validate rejects an unknown encoding.
func (e Extraction) Validate() error {
	if e.Decode != "" && e.Decode != decodeBase64 {
		return usererror.New("decode is %.80q, which is unknown", e.Decode).Hint("write decode: base64, or omit it")
	}
	return nil
}

// Describe identifies the extraction. It is empty for the zero value.
func (e Extraction) Describe() string {
	if e == (Extraction{}) {
		return ""
	}
	return fmt.Sprintf("key %q, decode %q", e.Key, e.Decode)
}

// Extractions has those of one source's mounts that are not zero, by app and then by mount path.
type Extractions map[string]map[string]Extraction

// Equal reports whether both have the same entries.
func (e Extractions) Equal(other Extractions) bool { return maps.EqualFunc(e, other, maps.Equal) }

// extract returns the content of the app's file at mountPath. If there is none, it adds a finding and returns false.
func (f File) extract(app, mountPath string, findings *collector) (_ sensitive.Bytes, isValid bool) {
	extraction, content := f.Extractions[app][mountPath], f.Content
	reject := func(code, message, hint string) (sensitive.Bytes, bool) {
		findings.add(Error, code, newSourceNode(f.Source), nil, message, hint)
		return sensitive.Bytes{}, false
	}
	if extraction != (Extraction{}) && len(content.Reveal()) > MaxBytes { // it may have been read only in part
		message := fmt.Sprintf("the source of %s is larger than %d bytes", mountPath, MaxBytes)
		return reject("too-large", message, "check that this is the right source")
	}
	if extraction.Key != "" && extraction.Key != wholeText {
		root := (&Document{source: f.Source}).parse(content, findings)
		if root == nil {
			return sensitive.Bytes{}, false
		}
		value := root.findMappedValue(extraction.Key)
		if value == nil || value.kind == kindNull {
			message := fmt.Sprintf(
				"the source has no value for the key %q, which is mounted at %s",
				extraction.Key,
				mountPath,
			)
			const hint = "add the key to the source, or correct it in the config; keys are case-sensitive"
			return reject("mapped-key-missing", message, hint)
		}
		content = sensitive.New(value.formatVariableValue())
	}
	if extraction.Decode == "" {
		return content, true
	}
	decoded, err := decodeBase64Text(content.Reveal())
	if err != nil {
		message := fmt.Sprintf("the text for %s is not Base64", mountPath)
		return reject("file-not-base64", message, "save the output of `base64 FILE`, or remove decode from the config")
	}
	return sensitive.New(decoded), true
}

// decodeBase64Text ignores a byte order mark and white space, and does not require padding.
func decodeBase64Text(text []byte) ([]byte, error) {
	text = bytes.Join(bytes.Fields(bytes.TrimPrefix(text, []byte("\ufeff"))), nil)
	if bytes.HasSuffix(text, []byte("=")) {
		return base64.StdEncoding.AppendDecode(nil, text)
	}
	return base64.RawStdEncoding.AppendDecode(nil, text)
}
