package appdir_test

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/testtree"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
)

func TestList(t *testing.T) {
	testtree.CreateAndChdir(t, testtree.Files{
		"apps/web/a.yaml":         "",
		"apps/web-2.yaml":         "",
		"apps/api.v1.yml":         "",
		"apps/linked":             "-> web",
		"apps/README.md":          "",
		"apps/kustomization.yaml": "",
		"apps/.old/a.yaml":        "",
		"apps/.web.yaml":          "",
		"apps/web.yaml.bak":       "",
	})
	actual, err := appdir.List("apps")
	expected := []appdir.App{
		{Name: "api.v1", Path: filepath.Join("apps", "api.v1.yml")},
		{Name: "linked", Path: filepath.Join("apps", "linked")},
		{Name: "web", Path: filepath.Join("apps", "web")},
		{Name: "web-2", Path: filepath.Join("apps", "web-2.yaml")},
	}
	if diff := cmp.Diff(expected, actual, cmpopts.IgnoreUnexported(appdir.App{})); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestListDistinguishesEmptyFromMissing(t *testing.T) {
	dir := t.TempDir()
	if apps, err := appdir.List(dir); err != nil || len(apps) > 0 {
		t.Errorf("empty: got %v, %v", apps, err)
	}
	if _, err := appdir.List(filepath.Join(dir, "apps")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("missing: got %v", err)
	}
}

func TestListRejectsInvalidEntries(t *testing.T) {
	for expected, files := range map[string]testtree.Files{
		"are both the app web":     {"web/a.yaml": "", "web-2.yaml": "", "web.yaml": ""},
		`"My App" cannot be`:       {"My App/a.yaml": ""},
		"is a Helm chart":          {"Chart.yaml": "", "templates/web.yaml": ""},
		"is a dangling symlink":    {"web": "-> gone"},
		"api.yaml and api.yml are": {"api.yaml": "", "api.yml": ""},
	} {
		t.Run(expected, func(t *testing.T) {
			testtree.CreateAndChdir(t, files)
			_, err := appdir.List(".")
			if err == nil || !strings.Contains(err.Error(), expected) || errors.Is(err, fs.ErrNotExist) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestIndexTokens(t *testing.T) {
	testtree.CreateAndChdir(t, testtree.Files{
		"apps/a/templates/x.tpl": `{{ default "in-template" .Values.name }} {broken: [`,
		"apps/a/values.yaml":     "a: twice\nb: prefix-of-more\nc: my-suffix\nd: dotted.example\ne: ${X:-fallback}",
		"apps/b.yaml":            "twice " + strings.Repeat("x", 1<<17) + " at-the-end",
		"apps/utf16.yaml":        "\xff\xfew\x00i\x00d\x00e\x00",
		"apps/linked":            "-> ../shared",
		"apps/cycle":             "-> .",
		"apps/dangling":          "-> gone",
		"shared/a.yaml":          "behind-link",
	})
	expected := map[string]string{
		"in-template": "apps/a/templates/x.tpl", "twice": "apps/a/values.yaml", "fallback": "apps/a/values.yaml",
		"at-the-end": "apps/b.yaml", "wide": "apps/utf16.yaml", "behind-link": "apps/linked/a.yaml",
	}
	index, err := appdir.IndexTokens("apps")
	actual := map[string]string{}
	for _, token := range slices.AppendSeq([]string{"prefix", "suffix", "dotted", "absent"}, maps.Keys(expected)) {
		if path, found := index[token]; found {
			actual[token] = filepath.ToSlash(path)
		}
	}
	if diff := cmp.Diff(expected, actual); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestIndexTokensFailsOnUnreadableFile(t *testing.T) {
	// A symlink to itself is unreadable even for root.
	testtree.CreateAndChdir(t, testtree.Files{"apps/web.yaml": "-> web.yaml"})
	if _, err := appdir.IndexTokens("apps"); err == nil {
		t.Error("expected an error for an unreadable file")
	}
	if _, err := appdir.IndexTokens("gone"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing directory: got %v", err)
	}
}
