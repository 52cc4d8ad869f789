package observe

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/check"
	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/shellquote"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

// Loader reads sources. It reads a document, and a file that tenants share, once, so a step that needs newer data needs a new Loader.
// It is safe for concurrent use.
type Loader struct {
	observer *Observer
	sources  source.Providers
	contents parallel.Memo[source.Ref, snapshot.Content]
	// texts has the documents, unparsed, so that comparing a fleet reads none of them twice.
	texts       parallel.Memo[source.Ref, source.Content]
	fleetValues parallel.Memo[check.FleetQuery, check.FleetValues]
}

// ReadTiers reads and parses the tenant's sources concurrently.
func (l *Loader) ReadTiers(ctx context.Context, tenant config.Tenant) snapshot.Tiers {
	tiers := make(snapshot.Tiers, len(tenant.Tiers))
	var ownContents parallel.Memo[source.Ref, snapshot.Content]
	errs := parallel.Each(len(tiers), tenant.Tiers, func(index int, settings config.Tier) error {
		read := l.readDocument
		if settings.MountPaths != nil {
			read = l.read
		}
		content, err := l.readTier(ctx, settings, &ownContents, read)
		tiers[index] = snapshot.NewTier(settings, content)
		return l.explainMissingVersion(ctx, tenant, settings.Ref, err)
	})
	for index, err := range errs {
		tiers[index].Config, tiers[index].Err = tenant.Tiers[index], err
	}
	return tiers
}

// ReadVersionIDs returns the version that each of the tenant's sources in refs has now, without parsing it.
// It is empty for an optional source that does not exist.
func (l *Loader) ReadVersionIDs(ctx context.Context, tenant config.Tenant, refs []source.Ref) ([]string, error) {
	var ownContents parallel.Memo[source.Ref, snapshot.Content]
	return parallel.Map(len(refs), refs, func(ref source.Ref) (string, error) {
		index := slices.IndexFunc(tenant.Tiers, func(tier config.Tier) bool { return tier.Ref == ref })
		content, err := l.readTier(ctx, tenant.Tiers[index], &ownContents, l.read)
		return content.Version.ID, err
	})
}

// ReadVersion returns a source at the version that ref names.
func (l *Loader) ReadVersion(ctx context.Context, ref source.Ref) (snapshot.Content, error) {
	return l.contents.Get(ref, func() (snapshot.Content, error) { return l.read(ctx, ref) })
}

// readTier caches a tenant's own source in ownContents, so that its parsed form is not retained for the whole run.
// It returns the zero Content for an optional source that does not exist.
func (l *Loader) readTier(
	ctx context.Context,
	settings config.Tier,
	ownContents *parallel.Memo[source.Ref, snapshot.Content],
	read func(context.Context, source.Ref) (snapshot.Content, error),
) (snapshot.Content, error) {
	cache := ownContents
	if settings.Shared {
		cache = &l.contents
	}
	content, err := cache.Get(settings.Ref, func() (snapshot.Content, error) { return read(ctx, settings.Ref) })
	if settings.Optional && errors.Is(err, source.ErrNotFound) {
		return snapshot.Content{}, nil
	}
	return content, err
}

func (l *Loader) read(ctx context.Context, ref source.Ref) (snapshot.Content, error) {
	content, err := l.sources[ref.Kind].Read(ctx, ref)
	if err != nil {
		return snapshot.Content{}, err
	}
	return snapshot.NewContent(ref, content), nil
}

// readDocument is read, with at most one request for each source.
func (l *Loader) readDocument(ctx context.Context, ref source.Ref) (snapshot.Content, error) {
	content, err := l.texts.Get(ref, func() (source.Content, error) { return l.sources[ref.Kind].Read(ctx, ref) })
	if err != nil {
		return snapshot.Content{}, err
	}
	return snapshot.NewContent(ref, content), nil
}

// explainMissingVersion extends err if the version that pinned lacks belongs to another of the tenant's tiers.
// history lists the versions of all tiers, but --version-id applies to one. Any other error is returned unchanged.
func (l *Loader) explainMissingVersion(ctx context.Context, tenant config.Tenant, pinned source.Ref, err error) error {
	if pinned.Version == "" || !errors.Is(err, source.ErrVersionNotFound) {
		return err
	}
	for _, tier := range tenant.Tiers {
		if tier.Ref == pinned {
			continue
		}
		history, _ := l.sources.ListVersions(ctx, tier.Ref) // if the list is denied, err is still accurate
		index := slices.IndexFunc(history, func(entry source.HistoryEntry) bool {
			return entry.ID == pinned.Version ||
				tier.Ref.Kind == source.SecretsManager && strings.HasPrefix(entry.ID, pinned.Version)
		})
		if index >= 0 {
			return usererror.New("%w; it is a version of tier %s", err, tier.Ref).
				Hint("--version-id applies to %s only; run rollback, or pin that tier in the config as %s",
					pinned, shellquote.Quote(tier.Ref.String()+"?version="+history[index].ID))
		}
	}
	return err
}
