package stamp

import (
	"strings"
	"testing"
)

func TestSetRecordIsReversible(t *testing.T) {
	const record = "# tiersecret verified web with the inputs 0123"
	for original, expected := range map[string]string{
		"a: b\n":                   record + "\na: b\n",
		"a: |\n  no line ending":   record + "\na: |\n  no line ending",
		"---\r\na: b\r\n":          record + "\r\n---\r\na: b\r\n",
		"\ufeff# comment\na: b\n":  "\ufeff" + record + "\n# comment\na: b\n",
		formatRecordPrefix("web2"): record + "\n" + formatRecordPrefix("web2"),
	} {
		recorded := setRecord(setRecord([]byte(original), "web", "ffff"), "web", "0123")
		if string(recorded) != expected || readRecord(recorded, "web") != "0123" {
			t.Errorf("got %q, expected %q", recorded, expected)
		}
		if restored := string(setRecord(recorded, "web", "")); restored != original {
			t.Errorf("got %q after the removal, expected %q", restored, original)
		}
	}
}

func TestAcceptsRecord(t *testing.T) {
	for _, test := range []struct {
		path, content string
		expected      bool
	}{
		{"values.yaml", "a: b\nc: d\n", true},
		{"values.json", "[\n]\n", false},
		{"values.yaml", "\ufeff {\n}\n", false},
		{"values.yaml", "\xff\xfea\x00\n\x00b\x00", false},
		{"values.yaml", "a: b\rc: d\r", false},
	} {
		if actual := (File{Path: test.path, After: []byte(test.content)}).acceptsRecord(); actual != test.expected {
			t.Errorf("%s with %q: got %t", test.path, test.content, actual)
		}
	}
}

func TestComputeFileDigestIgnoresOnlyHashes(t *testing.T) {
	hash, otherHash := strings.Repeat("ab", 32), strings.Repeat("cd", 32)
	original := "secret: web-0123456789\nhash: " + hash + "\nimage: web@sha256:" + hash + "\n"
	for name, test := range map[string]struct {
		old, new string
		isEqual  bool
	}{
		"hash":           {"hash: " + hash, "hash: " + otherHash, true},
		"immutable name": {"0123456789", "abcdefabcd", true},
		"CRLF":           {"\n", "\r\n", true},
		"record":         {"secret:", formatRecordPrefix("api") + "0123\nsecret:", true},
		"fixed name":     {"-0123456789", "", false},
		"other Secret":   {"web-", "api-", false},
		"image":          {"sha256:" + hash, "sha256:" + otherHash, false},
		"indentation":    {"\nhash", "\n  hash", false},
	} {
		edited := strings.ReplaceAll(original, test.old, test.new)
		if isEqual := computeFileDigest(
			[]byte(edited),
		) == computeFileDigest(
			[]byte(original),
		); isEqual != test.isEqual {
			t.Errorf("%s: got equal digests %t, expected %t", name, isEqual, test.isEqual)
		}
	}
}
