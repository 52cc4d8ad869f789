package gitrepo

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// FindAddedText reports which of texts, which are SHA-256 hashes in hexadecimal or prefixes of them, were on a line
// added below path by a commit that is reachable from HEAD and was committed at or after since. It runs git once.
func (r Repo) FindAddedText(
	ctx context.Context,
	path string,
	since time.Time,
	texts []string,
) (map[string]bool, error) {
	found := make(map[string]bool, len(texts))
	if len(texts) == 0 {
		return found, nil
	}
	lengths := map[int]bool{}
	for _, text := range texts {
		found[text] = false
		lengths[len(text)] = true
	}
	// --full-history includes a merged branch whose change was reverted before the merge.
	args := []string{
		"log", "--full-history", "--root", fmt.Sprintf("--since=@%d +0000", max(since.Unix(), 0)),
		"--format=", "--no-show-signature", "--patch", "--unified=0", "--text", "--no-color", "--no-ext-diff",
		"--no-follow", "--no-renames", "-G[0-9a-f]{64}", "HEAD", "--", path,
	}
	patches, err := r.runGit(ctx, args...)
	if err != nil {
		return nil, err
	}
	hashPattern := regexp.MustCompile(`[0-9a-f]{64}`)
	for line := range strings.Lines(patches) {
		if !strings.HasPrefix(line, "+") {
			continue
		}
		for _, hash := range hashPattern.FindAllString(line, -1) {
			for length := range lengths {
				prefix := hash[:min(length, len(hash))]
				if _, isRequested := found[prefix]; isRequested {
					found[prefix] = true
				}
			}
		}
	}
	return found, nil
}
