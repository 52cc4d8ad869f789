package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cli"
	"github.com/tiersecret/kubectl-tiersecret/pkg/cli/process"
)

const moduleRoot = "../.."

func TestReferenceIsCurrent(t *testing.T) {
	committed, err := os.ReadFile(filepath.Join(moduleRoot, referencePath))
	if diff := cmp.Diff(string(committed), renderReference(cli.NewRootCommand(process.Environment{}))); diff != "" {
		t.Errorf("run `make docs` (%v):\n%s", err, diff)
	}
}

// readManual returns the text of each page, by path.
func readManual(t *testing.T) map[string]string {
	t.Helper()
	pages := map[string]string{}
	for _, pattern := range []string{"*.md", "docs/*.md"} {
		paths, _ := filepath.Glob(filepath.Join(moduleRoot, pattern))
		for _, page := range paths {
			text, err := os.ReadFile(page)
			if err != nil {
				t.Fatal(err)
			}
			pages[page] = string(text)
		}
	}
	return pages
}

func TestLinkTargetsExist(t *testing.T) {
	pages := readManual(t)
	for page, text := range pages {
		for _, link := range regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]+))?\)`).FindAllStringSubmatch(text, -1) {
			target, anchor := page, link[2]
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			heading := regexp.MustCompile(`(?im)^#+ ` + strings.ReplaceAll(anchor, "-", " ") + `$`)
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !heading.MatchString(strings.ReplaceAll(pages[target], "'", "")) {
				t.Errorf("%s: %s has no heading for #%s", page, target, anchor)
			}
		}
	}
}

func TestManualUsesRealCommandsAndFlags(t *testing.T) {
	root, pages := cli.NewRootCommand(process.Environment{}), readManual(t)
	for _, command := range listLeafCommands(root) {
		if pages["the help of "+command.Name()] = command.Example; command.Example == "" {
			t.Errorf("%s has no example", command.Name())
		}
	}
	for page, text := range pages {
		for _, use := range regexp.MustCompile("kubectl tiersecret ([a-z][^`|#<\n]*)").FindAllStringSubmatch(text, -1) {
			words := strings.Fields(use[1])
			command, _, err := root.Find(words[:1])
			if err == nil {
				err = command.ParseFlags(words[1:])
			}
			if err != nil {
				t.Errorf("%s: %s: %v", page, use[0], err)
			}
		}
	}
}
