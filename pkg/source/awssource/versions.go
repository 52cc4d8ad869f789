package awssource

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/suggest"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

// service is Secrets Manager or Parameter Store, in one region and under one role.
type service interface {
	read(ctx context.Context, ref source.Ref) (source.Content, error)
	listVersions(ctx context.Context, ref source.Ref) ([]source.HistoryEntry, error)
}

// ListVersions implements source.VersionLister.
func (p *Provider) ListVersions(ctx context.Context, ref source.Ref) ([]source.HistoryEntry, error) {
	ref.Version, ref.Stage = "", ""
	versions, err := callAWS(ctx, p.clients, ref, service.listVersions)
	slices.SortStableFunc(versions, func(a, b source.HistoryEntry) int { return b.CreatedAt.Compare(a.CreatedAt) })
	return versions, err
}

// Read implements source.Provider.
func (p *Provider) Read(ctx context.Context, ref source.Ref) (source.Content, error) {
	if ref.Kind == source.SecretsManager && ref.Version != "" && len(ref.Version) < minVersionIDLength {
		id, err := p.resolveVersionPrefix(ctx, ref)
		if err != nil {
			return source.Content{}, err
		}
		ref.Version = id
	}
	snapshot, err := callAWS(ctx, p.clients, ref, service.read)
	// Secrets Manager is eventually consistent, and a pipeline may start immediately after the write of the version
	// that it pins.
	for delay := 200 * time.Millisecond; ref.Version != "" && errors.Is(err, source.ErrNotFound) && delay < 2*time.Second; delay *= 2 {
		if err = parallel.Sleep(ctx, delay); err == nil {
			snapshot, err = callAWS(ctx, p.clients, ref, service.read)
		}
	}
	if ref.IsPinned() && errors.Is(err, source.ErrNotFound) {
		versions, listErr := p.ListVersions(ctx, ref)
		if errors.Is(listErr, source.ErrNotFound) {
			return source.Content{}, listErr
		}
		return source.Content{}, newVersionNotFoundError(ref, versions)
	}
	return snapshot, err
}

// resolveVersionPrefix returns the one version ID that starts with ref.Version.
func (p *Provider) resolveVersionPrefix(ctx context.Context, ref source.Ref) (string, error) {
	versions, err := p.ListVersions(ctx, ref)
	if err != nil {
		return "", err
	}
	matching := slices.DeleteFunc(
		slices.Clone(versions),
		func(v source.HistoryEntry) bool { return !strings.HasPrefix(v.ID, ref.Version) },
	)
	switch len(matching) {
	case 0:
		return "", newVersionNotFoundError(ref, versions)
	case 1:
		return matching[0].ID, nil
	default:
		return "", usererror.New("%s has %d versions that start with %q", ref, len(matching), ref.Version).
			Hint("pass the complete version ID")
	}
}

// versionNotFoundError reports that the version or stage in ref does not exist.
type versionNotFoundError struct{ ref source.Ref }

func (e versionNotFoundError) Error() string {
	if e.ref.Version == "" {
		return fmt.Sprintf("%s has no stage %q", e.ref, e.ref.Stage)
	}
	return fmt.Sprintf("%s has no version %q", e.ref, e.ref.Version)
}

func (versionNotFoundError) Unwrap() error { return source.ErrVersionNotFound }

func newVersionNotFoundError(ref source.Ref, versions []source.HistoryEntry) error {
	var known []string
	for _, version := range versions {
		if ref.Version != "" {
			known = append(known, version.ID)
		} else {
			known = append(known, version.Stages...)
		}
	}
	missing := usererror.New("%w", versionNotFoundError{ref})
	if len(known) == 0 {
		return missing.Hint("history lists its versions")
	}
	return missing.Hint("%s", suggest.FormatNearest(ref.Version+ref.Stage, known))
}
