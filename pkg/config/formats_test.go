package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

func TestFormatsAndFilesAreInherited(t *testing.T) {
	tenants, err := loadAndSelect(t, `
role: role-{tenant}
format: file
mountPath: /app.json
excludeApps: [nginx]
appOverrides:
  api: {format: spring-json, files: {/b.pem: "aws-sm://ca", /a.p12: "aws-sm://{tenant}-keystore"}}
  nginx: {files: {/x: "aws-sm://unread"}}
  web: {mountPath: /web.json, files: {/c.pem: "aws-sm://ca"}}
tenants:
- a
- {name: b, format: env, appOverrides: {api: {files: {}}, web: {format: env, files: {}}}}
`, Selection{All: true}, Flags{})
	if err != nil {
		t.Fatal(err)
	}
	expectedFormats := []naming.Formats{
		{
			Default: naming.AppFormat{Format: naming.FormatFile, MountPath: "/app.json"},
			Apps:    map[string]naming.AppFormat{"api": {}, "web": {Format: naming.FormatFile, MountPath: "/web.json"}},
		},
		{Default: naming.AppFormat{Format: naming.FormatEnv}, Apps: map[string]naming.AppFormat{"api": {}}},
	}
	newRef := func(name, role string) source.Ref {
		return source.Ref{Kind: source.SecretsManager, Name: name, Role: role}
	}
	expectedTiers := [][]Tier{
		{
			{Ref: newRef("a", "role-a")},
			{
				Ref:        newRef("a-keystore", "role-a"),
				Optional:   true,
				Apps:       []string{"api"},
				MountPaths: map[string][]string{"api": {"/a.p12"}},
			},
			{
				Ref:        newRef("ca", ""),
				Optional:   true,
				Shared:     true,
				Apps:       []string{"api", "web"},
				MountPaths: map[string][]string{"api": {"/b.pem"}, "web": {"/c.pem"}},
			},
		},
		{{Ref: newRef("b", "role-b")}},
	}
	for index, tenant := range tenants {
		diff := cmp.Diff(expectedFormats[index], tenant.Formats) + cmp.Diff(expectedTiers[index], tenant.Tiers)
		if diff != "" {
			t.Errorf("%s: %s", tenant.Name, diff)
		}
	}
}

func TestFormatSettingsAreValidated(t *testing.T) {
	withFiles := func(mountPaths ...string) string {
		return `appOverrides: {web: {files: {"` + strings.Join(mountPaths, `": a, "`) + `": a}}}`
	}
	var manyPaths []string
	for index := range MaxFilesPerApp + 1 {
		manyPaths = append(manyPaths, fmt.Sprint("/", index))
	}
	manyApps := "appOverrides:\n"
	for index := range MaxFilesPerTenant + 1 {
		manyApps += fmt.Sprintf("  app%d: {files: {/a: a}}\n", index)
	}
	for text, expected := range map[string]string{
		"format: none":  `unknown format "none"`,
		"format: file":  "has no mountPath",
		"mountPath: /a": "no effect with format spring-json",
		"appOverrides: {web: {format: env, mountPath: /a}}": "appOverrides.web: mountPath",
		withFiles("a"):       "not absolute",
		withFiles("/"):       "not the normalized path",
		withFiles("/a/"):     "not the normalized path",
		withFiles("/a/../b"): "not the normalized path",
		withFiles(`/a\nb`):   "unprintable",
		withFiles("/a:b"):    "colon",
		withFiles("/" + strings.Repeat("a", 249)):  "the limit is 249",
		withFiles("/a", "/a"):                      "already defined",
		withFiles("/a", "/a/b"):                    "inside the other",
		withFiles("/a.b", "/a/b"):                  "the same data key",
		withFiles(manyPaths...):                    "the limit is 32",
		manyApps:                                   "more than 200 files",
		withFiles("/a") + "\nnames: {key: file.a}": "names.key",
		`appOverrides: {web: {files: {/a: "-"}}}`:  "standard input",
		`appOverrides: {web: {files: {/a: null}}}`: "the source is empty",
		`appOverrides: {web: {files: {/a: "aws-sm://x", /b: "aws-sm://x?stage=B"}}}`: "two versions",
		`sources: [{url: "aws-sm://a", map: {}}]`:                                    "map has 0 keys",
		`sources: [{url: "aws-sm://a", map: {a: [b]}}]`:                              "must be text",
	} {
		_, err := loadAndSelect(t, text, Selection{Names: []string{"a"}}, Flags{})
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%.80s: got %v, expected %q", text, err, expected)
		}
	}
}

func TestSourceFlagKeepsFiles(t *testing.T) {
	flags := Flags{Sources: []TierEntry{{URL: "aws-sm://other"}}, VersionID: "v1"}
	tenants, err := loadAndSelect(
		t, `appOverrides: {web: {files: {/a: "aws-sm://{tenant}-a"}}}`, Selection{Names: []string{"a"}}, flags,
	)
	if err != nil || len(tenants[0].Tiers) != 2 || tenants[0].Tiers[0].Ref.Version != "v1" ||
		tenants[0].Tiers[1].Ref.IsPinned() {
		t.Errorf("got %+v, %v", tenants, err)
	}
}
