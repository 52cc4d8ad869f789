package config

import (
	"slices"
	"strings"
	"testing"
)

func TestRotates(t *testing.T) {
	const own = `"aws-sm://{tenant}"`
	// The setting under test is that of the last tier.
	for text, expected := range map[string]bool{
		`sources: [` + own + `, "aws-sm://db"]`:                                                        false,
		`sources: [` + own + `, {url: "aws-sm://db", rotates: true}]`:                                  true,
		`sources: [` + own + `, {url: "aws-sm://db", map: {a: b}}]`:                                    true,
		`sources: [` + own + `, {url: "aws-sm://db", map: {a: b}, rotates: false}]`:                    false,
		`appOverrides: {web: {files: {/a: "aws-sm://ca"}}}`:                                            false,
		`appOverrides: {web: {files: {/a: {url: "aws-sm://ca"}}}}`:                                     false,
		`appOverrides: {web: {files: {/a: {url: "aws-sm://ca", rotates: true}}}}`:                      true,
		`appOverrides: {web: {files: {/a: {url: ca.pem, rotates: true}, /b: ca.pem}}}`:                 true,
		`appOverrides: {api: {files: {/a: ca.pem}}, web: {files: {/a: {url: ca.pem, rotates: true}}}}`: true,
	} {
		tenants, err := loadAndSelect(t, text, Selection{Names: []string{"a"}}, Flags{})
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		var actual []bool
		for _, tier := range tenants[0].Tiers {
			actual = append(actual, tier.Rotates)
		}
		if !slices.Equal(actual, []bool{false, expected}) {
			t.Errorf("%s: got %v, expected [false %t]", text, actual, expected)
		}
	}
}

func TestInvalidRotatesIsRejected(t *testing.T) {
	for text, expected := range map[string]string{
		`sources: [{url: "aws-sm://db", rotate: true}]`:                          "rotate",
		`sources: [{url: "aws-sm://db", rotates: often}]`:                        "rotates",
		`appOverrides: {web: {files: {/a: {url: "aws-sm://ca", rotate: true}}}}`: "rotate",
		`appOverrides: {web: {files: {/a: {rotates: true}}}}`:                    "/a",
	} {
		_, err := loadAndSelect(t, text, Selection{Names: []string{"a"}}, Flags{})
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got %v, expected an error that names %s", text, err, expected)
		}
	}
}
