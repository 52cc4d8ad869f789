package gitrepo

import (
	"context"
	"strings"
)

// IsShallow reports whether the repository lacks the older part of its history.
func (r Repo) IsShallow(ctx context.Context) bool {
	output, err := r.runGit(ctx, "rev-parse", "--is-shallow-repository")
	return err == nil && strings.TrimSpace(output) == "true"
}
