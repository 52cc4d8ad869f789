package source_test

import (
	"slices"
	"testing"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

func newVersion(url, id, digest string) source.Version {
	return source.Version{Source: source.Identity{URL: url}, ID: id, Digest: digest}
}

func newFileVersion(path, digest string) source.Version {
	return source.Version{Source: source.Identity{URL: source.LocalURL}, Path: path, Digest: digest}
}

func TestVersionEqual(t *testing.T) {
	version, otherAccount := newVersion("a", "1", "x"), newVersion("a", "1", "x")
	otherAccount.Source.Account = "123456789012"
	for name, testCase := range map[string]struct {
		a, b                   source.Version
		hasSameSource, isEqual bool
	}{
		"the same version":       {version, version, true, true},
		"an unknown digest":      {version, newVersion("a", "1", ""), true, true},
		"a re-created parameter": {version, newVersion("a", "1", "y"), true, false},
		"another ID":             {version, newVersion("a", "2", "x"), true, false},
		"another source":         {version, newVersion("b", "1", "x"), false, false},
		"another account":        {version, otherAccount, false, false},
		"an edited file":         {newFileVersion("a", "x"), newFileVersion("a", "y"), true, false},
		"another file":           {newFileVersion("a", "x"), newFileVersion("b", "x"), false, false},
		"an unknown path":        {newFileVersion("a", "x"), newFileVersion("", "x"), true, true},
	} {
		for _, pair := range [][2]source.Version{{testCase.a, testCase.b}, {testCase.b, testCase.a}} {
			hasSameSource, isEqual := pair[0].HasSameSource(pair[1]), pair[0].Equal(pair[1])
			if hasSameSource != testCase.hasSameSource || isEqual != testCase.isEqual {
				t.Errorf("%s: HasSameSource returned %t, and Equal %t", name, hasSameSource, isEqual)
			}
		}
	}
}

func TestFindPrefersAnEqualVersionToTheLastOne(t *testing.T) {
	versions := source.Versions{newVersion("a", "1", "x"), newVersion("a", "2", "y"), newFileVersion("f.json", "z")}
	for query, expected := range map[source.Version]source.Version{
		newVersion("a", "1", ""):     versions[0],
		newVersion("a", "3", ""):     versions[1],
		newVersion("b", "1", ""):     {},
		newFileVersion("f.json", ""): versions[2],
		newFileVersion("g.json", ""): {},
	} {
		if actual, found := versions.Find(query); actual != expected || found != (expected != source.Version{}) {
			t.Errorf("Find(%+v) returned %+v, %t", query, actual, found)
		}
	}
	for name, expected := range map[string]source.Version{"a": versions[1], "f.json": versions[2], source.LocalURL: {}} {
		if actual, found := versions.FindByName(name); actual != expected || found != (expected != source.Version{}) {
			t.Errorf("FindByName(%q) returned %+v, %t", name, actual, found)
		}
	}
}

func TestListChangedNames(t *testing.T) {
	a1 := newVersion("a", "1", "")
	a2 := newVersion("a", "2", "")
	b1 := newVersion("b", "1", "")
	file := newFileVersion("f", "x")
	for name, testCase := range map[string]struct {
		earlier, later source.Versions
		expected       []string
	}{
		"another order":         {source.Versions{a1, b1}, source.Versions{b1, a1}, nil},
		"a source in two tiers": {source.Versions{a1, b1, a1}, source.Versions{a2, b1, a2}, []string{"a"}},
		"an inserted tier":      {source.Versions{a1}, source.Versions{b1, a1}, []string{"b"}},
		"a removed tier":        {source.Versions{b1, a1}, source.Versions{a2}, []string{"a", "b"}},
		"an edited file":        {source.Versions{file}, source.Versions{newFileVersion("f", "y")}, []string{"f"}},
	} {
		if actual := testCase.later.ListChangedNames(testCase.earlier); !slices.Equal(actual, testCase.expected) {
			t.Errorf("%s: got %q, expected %q", name, actual, testCase.expected)
		}
	}
}

// The digest is stored, so it must never change. The label is public, so it must not contain the digest.
func TestNewContentSetsTheDigest(t *testing.T) {
	version := newFileVersion("a.json", "")
	version.CreatedAt = time.Date(2027, 1, 4, 9, 0, 0, 0, time.FixedZone("KST", 9*60*60))
	expected := newFileVersion("a.json", "015abd7f5cc57a2d")
	expected.CreatedAt = time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC)
	actual := source.NewContent(version, []byte(`{"a":1}`)).Version
	if actual != expected || actual.GetLabel() != source.LocalURL {
		t.Errorf("got %+v with the label %q, expected %+v", actual, actual.GetLabel(), expected)
	}
}
