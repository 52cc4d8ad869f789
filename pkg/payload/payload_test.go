package payload_test

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
)

const schemeKey = "JSON"

func computeSHA256(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func convertToBytes(texts map[string]string) map[string][]byte {
	data := map[string][]byte{}
	for key, text := range texts {
		data[key] = []byte(text)
	}
	return data
}

func TestEachFormatKeepsItsDataAndItsStoredHash(t *testing.T) {
	files := []string{"/tls/key"}
	fileLine := computeSHA256("pem") + " /tls/key\n"
	for name, test := range map[string]struct {
		projection naming.Projection
		data       map[string]string
		// hashInput is the text whose SHA-256 is the payload's hash.
		hashInput string
		byteCount int
	}{
		"spring-json": {naming.Projection{}, map[string]string{schemeKey: "{}"}, "{}", 2},
		"spring-json with files": {
			naming.Projection{Files: files},
			map[string]string{schemeKey: "{}", "file.tls.key": "pem"},
			"spring-json\n" + computeSHA256("{}") + " -\n" + fileLine,
			5,
		},
		"env": {
			naming.Projection{Format: naming.FormatEnv, Variables: []string{"A", "B"}},
			map[string]string{"A": "1", "B": ""},
			"env\n" + computeSHA256("1") + " A\n" + computeSHA256("") + " B\n",
			1,
		},
		"file": {
			naming.Projection{Format: naming.FormatFile, MountPath: "/app.json"},
			map[string]string{"file.app.json": "{}"},
			"file\n" + computeSHA256("{}") + " /app.json\n",
			2,
		},
		"only files": {
			naming.Projection{Format: naming.FormatNone, Files: files},
			map[string]string{"file.tls.key": "pem"},
			"none\n" + fileLine,
			3,
		},
	} {
		t.Run(name, func(t *testing.T) {
			data := convertToBytes(test.data)
			decoded := payload.FromData(test.projection, schemeKey, data)
			if diff := cmp.Diff(data, decoded.ToData(schemeKey)); diff != "" {
				t.Error(diff)
			}
			if actual, expected := decoded.ComputeHash(), computeSHA256(test.hashInput); actual != expected {
				t.Errorf("got the hash %s, expected %s", actual, expected)
			}
			if actual := decoded.CountBytes(); actual != test.byteCount {
				t.Errorf("got %d bytes, expected %d", actual, test.byteCount)
			}
			if decoded.IsEmpty() || !payload.FromData(test.projection, schemeKey, nil).IsEmpty() {
				t.Error("expected IsEmpty only for the payload without data")
			}
		})
	}
}

func TestFromDataReadsOnlyKeysThatReachTheContainer(t *testing.T) {
	data := convertToBytes(map[string]string{"A": "1", "UNLISTED": "2", "file.key": "pem"})
	variables := []string{"A", "MISSING"}
	for name, test := range map[string]struct {
		files, expectedKeys []string
	}{
		"envFrom":            {nil, []string{"A", "UNLISTED", "file.key"}},
		"one env entry each": {[]string{"/key"}, []string{"A", "file.key"}},
	} {
		projection := naming.Projection{Format: naming.FormatEnv, Variables: variables, Files: test.files}
		actual := slices.Sorted(maps.Keys(payload.FromData(projection, schemeKey, data).Entries))
		if !slices.Equal(actual, test.expectedKeys) {
			t.Errorf("%s: got the keys %q, expected %q", name, actual, test.expectedKeys)
		}
	}
}

func TestContainsSearchesValuesButNotKeys(t *testing.T) {
	data := convertToBytes(map[string]string{schemeKey: `{"a":"in-json"}`, "file.key": "in-entry"})
	decoded := payload.FromData(naming.Projection{Files: []string{"/key"}}, schemeKey, data)
	for text, expected := range map[string]bool{"in-json": true, "n-entr": true, "file.key": false, "other": false} {
		if actual := decoded.Contains(text); actual != expected {
			t.Errorf("Contains(%q) = %t", text, actual)
		}
	}
}
