package source

import (
	"context"
	"errors"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
)

var (
	// ErrNotFound is wrapped by the error for a source that does not exist.
	ErrNotFound = errors.New("not found")
	// ErrVersionNotFound is wrapped by the error for a missing version or stage of a source that exists.
	ErrVersionNotFound = errors.New("version not found")
)

// Provider reads one or more kinds of source. It must be safe for concurrent use, and its errors must quote no value.
type Provider interface {
	// Read returns the version of the source that ref names.
	Read(ctx context.Context, ref Ref) (Content, error)
}

// VersionLister is implemented by a Provider that retains earlier versions, and can read them by Ref.Version.
type VersionLister interface {
	// ListVersions returns the source's versions, newest first.
	ListVersions(ctx context.Context, ref Ref) ([]HistoryEntry, error)
}

// Providers has the Provider of each kind of source.
type Providers map[Kind]Provider

// ListVersions returns the source's versions, newest first, or none if its Provider retains no versions.
func (p Providers) ListVersions(ctx context.Context, ref Ref) ([]HistoryEntry, error) {
	if lister, hasVersions := p[ref.Kind].(VersionLister); hasVersions {
		return lister.ListVersions(ctx, ref)
	}
	return nil, nil
}

// Content is the data of a source at one version.
type Content struct {
	Version Version
	Data    sensitive.Bytes
}

// NewContent returns data as the content of version, whose Digest it sets.
func NewContent(version Version, data []byte) Content {
	content := Content{Version: version, Data: sensitive.New(data).CacheHash()}
	content.Version.Digest = content.Data.Hash()[:digestLength]
	content.Version.CreatedAt = version.CreatedAt.UTC()
	return content
}

// HistoryEntry is what a source's history tells about a version without reading it.
type HistoryEntry struct {
	ID        string
	CreatedAt time.Time
	Stages    []string
	Current   bool
}
