// Package localsource reads sources from files and from standard input.
package localsource

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

// Provider implements source.Provider.
type Provider struct {
	stdin    io.Reader
	maxBytes int64
	// streams caches standard input and pipes, which cannot be read again when a run retries.
	streams parallel.Memo[source.Ref, source.Content]
}

// New returns a Provider that reads at most maxBytes+1 bytes, so that the parser can detect an oversized document.
func New(stdin io.Reader, maxBytes int64) *Provider {
	return &Provider{stdin: stdin, maxBytes: maxBytes}
}

// Read implements source.Provider.
func (p *Provider) Read(ctx context.Context, ref source.Ref) (source.Content, error) {
	if ref.Kind == source.File {
		if info, err := os.Stat(ref.Name); err != nil || info.Mode().IsRegular() {
			return p.readAll(ref)
		}
	}
	return p.streams.Get(ref, func() (source.Content, error) {
		return parallel.RunUntilCanceled(ctx, func() (source.Content, error) { return p.readAll(ref) })
	})
}

func (p *Provider) readAll(ref source.Ref) (source.Content, error) {
	input := p.stdin
	if ref.Kind == source.File {
		file, err := os.Open(ref.Name)
		if errors.Is(err, fs.ErrNotExist) {
			return source.Content{}, usererror.New("file %s: %w", ref, source.ErrNotFound).
				Hint("check the path; a secret in AWS is written aws-sm://NAME")
		}
		if err != nil {
			return source.Content{}, err
		}
		defer func() { _ = file.Close() }()
		input = file
	}
	data, err := io.ReadAll(io.LimitReader(input, p.maxBytes+1))
	if err != nil {
		return source.Content{}, usererror.New("cannot read %s: %w", ref, err).
			Hint("the source must be a file that contains one JSON object")
	}
	return source.NewContent(source.Version{Source: source.Identity{URL: source.LocalURL}}, data), nil
}
