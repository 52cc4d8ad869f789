package naming_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

func TestFormatFileKey(t *testing.T) {
	for mountPath, expected := range map[string]string{
		"/etc/tls/a.p12":  "file.etc.tls.a.p12",
		"/My-Dir/a_b":     "file.My-Dir.a_b",
		"/a b/é@2/key.pm": "file.a_b.__2.key.pm",
	} {
		if actual := naming.FormatFileKey(mountPath); actual != expected || !naming.IsFileKey(actual) {
			t.Errorf("%s: got %s, expected the file key %s", mountPath, actual, expected)
		}
	}
	if naming.IsFileKey("filename") {
		t.Error("the variable filename is taken for a file key")
	}
}

func TestProjectionListDataKeys(t *testing.T) {
	files, variables := []string{"/a"}, []string{"PORT", "url"}
	for name, test := range map[string]struct {
		projection          naming.Projection
		expectedKeys        []string
		isZero, usesEnvFrom bool
	}{
		"spring-json": {expectedKeys: []string{"JSON"}, isZero: true},
		"spring-json with files": {
			projection:   naming.Projection{Files: files},
			expectedKeys: []string{"JSON", "file.a"},
		},
		"env": {
			projection:   naming.Projection{Format: naming.FormatEnv, Variables: variables},
			expectedKeys: variables,
			usesEnvFrom:  true,
		},
		"env with files": {
			projection:   naming.Projection{Format: naming.FormatEnv, Variables: variables, Files: files},
			expectedKeys: []string{"PORT", "file.a", "url"},
		},
		"file": {
			projection:   naming.Projection{Format: naming.FormatFile, MountPath: "/b.json", Files: files},
			expectedKeys: []string{"file.a", "file.b.json"},
		},
		"only files": {
			projection:   naming.Projection{Format: naming.FormatNone, Files: files},
			expectedKeys: []string{"file.a"},
		},
	} {
		projection := test.projection
		if actual := projection.ListDataKeys("JSON"); !slices.Equal(actual, test.expectedKeys) {
			t.Errorf("%s: got the keys %q, expected %q", name, actual, test.expectedKeys)
		}
		if projection.IsZero() != test.isZero || projection.UsesEnvFrom() != test.usesEnvFrom {
			t.Errorf("%s: got IsZero %t and UsesEnvFrom %t", name, projection.IsZero(), projection.UsesEnvFrom())
		}
	}
}

func TestProjectionValidate(t *testing.T) {
	for name, test := range map[string]struct{ filePath, expectedError string }{
		"sibling":        {"/config/app.json.bak", ""},
		"longest":        {"/" + strings.Repeat("a", 248), ""},
		"too long":       {"/" + strings.Repeat("a", 249), "the limit is 249"},
		"relative":       {"a", "not absolute"},
		"root":           {"/", "not the normalized path"},
		"trailing slash": {"/a/", "not the normalized path"},
		"parent element": {"/a/../b", "not the normalized path"},
		"colon":          {"/a:b", "colon"},
		"newline":        {"/a\nb", "unprintable"},
		"duplicate":      {"/config/app.json", "used twice"},
		"ancestor":       {"/config", "inside the other"},
		"descendant":     {"/config/app.json/a", "inside the other"},
		"equal data key": {"/config.app/json", "the same data key"},
	} {
		t.Run(name, func(t *testing.T) {
			projection := naming.Projection{
				Format:    naming.FormatFile,
				MountPath: "/config/app.json",
				Files:     []string{test.filePath},
			}
			checkError(t, projection.Validate(), test.expectedError)
		})
	}
	checkError(t, naming.Projection{Format: "toml"}.Validate(), `unknown format "toml"`)
}
