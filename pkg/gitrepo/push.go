package gitrepo

import (
	"context"
	"errors"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

var (
	// ErrPushRejected means that the remote branch moved after the checkout was opened.
	ErrPushRejected = errors.New("the remote branch has newer commits")
	// ErrUnknownOutcome means that a push failed without a response, and the remote may have accepted it.
	ErrUnknownOutcome = errors.New("the remote may or may not have accepted the push")
)

// pushCommit ignores cancellation, so that it can report whether the commit was pushed.
func (c *Checkout) pushCommit(ctx context.Context, id string) error {
	const hint = "the Secrets are written; once `git push` works, rerun sync to complete the delivery"
	ctx = context.WithoutCancel(ctx)
	destination, previousTip := c.getPushDestination()
	output, err := c.runGit(
		ctx,
		"push",
		"--porcelain",
		"--no-follow-tags",
		"--recurse-submodules=no",
		"--",
		destination.Remote,
		id+":"+destination.formatRef(),
	)
	if err == nil {
		return nil
	}
	// A response can be lost, and the message for a non-fast-forward differs between hosts, so query the branch.
	tip, _, queryErr := c.getRemoteTips(ctx, destination)
	tipMoved := tip != previousTip
	if queryErr == nil && tip != id && tipMoved {
		queryErr = c.fetchRef(ctx, destination.Remote, destination.formatRef())
	}
	switch rejected := strings.Contains(output, "rejected]"); {
	case queryErr != nil && !rejected:
		return usererror.New("cannot push to %s (%w): %w", destination, ErrUnknownOutcome, err).Hint(hint)
	case queryErr == nil && c.isAncestor(ctx, id, tip):
		return nil
	case queryErr == nil && tipMoved || strings.Contains(output, "\t[rejected]"):
		return usererror.New("cannot push to %s: %w", destination, ErrPushRejected).
			Hint("other clients are pushing to the branch; rerun sync")
	default:
		return usererror.New("cannot push to %s: %w", destination, err).Hint(hint)
	}
}
