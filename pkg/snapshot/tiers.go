package snapshot

import (
	"errors"
	"slices"
	"sync"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

// Content is one version of a source. The zero value is a source that does not exist.
type Content struct {
	source.Content
	// parse returns the data as a document. Its result is shared by all tiers that read this version.
	parse func() *document.Document
}

// NewContent returns the content that was read from ref.
func NewContent(ref source.Ref, content source.Content) Content {
	parse := sync.OnceValue(func() *document.Document { return document.Parse(ref.String(), content.Data) })
	return Content{Content: content, parse: parse}
}

// Exists reports whether the source was found.
func (c Content) Exists() bool { return c.parse != nil }

// Tier is one configured source at one version.
type Tier struct {
	Config config.Tier
	Content
	// Document is nil if the source does not exist, or is a file that apps mount.
	Document *document.Document
	// Err is why the source could not be read.
	Err error
}

// NewTier interprets content as settings say.
func NewTier(settings config.Tier, content Content) Tier {
	tier := Tier{Config: settings, Content: content}
	tier.Version.Path = settings.Path
	switch {
	case !content.Exists() || settings.MountPaths != nil:
	case settings.Map != nil:
		tier.Document = settings.Map.Apply(settings.Ref.String(), content.Data)
	default:
		tier.Document = content.parse()
	}
	return tier
}

// ToFile converts a tier that apps mount.
func (t Tier) ToFile() document.File {
	return document.File{
		Source:      t.Config.Ref.String(),
		Exists:      t.Exists(),
		Content:     t.Data,
		MountPaths:  t.Config.MountPaths,
		Extractions: t.Config.Extractions,
	}
}

// HasVersions reports whether earlier versions of the source can be read by their ID.
func (t Tier) HasVersions() bool { return t.Version.ID != "" }

// GetRef returns the source at the version with the ID.
func (t Tier) GetRef(id string) source.Ref {
	ref := t.Config.Ref
	ref.Version, ref.Stage = id, ""
	return ref
}

// Tiers are a tenant's sources, lowest first.
type Tiers []Tier

// Err returns the error of the lowest tier that could not be read.
func (t Tiers) Err() error {
	for _, tier := range t {
		if tier.Err != nil {
			return tier.Err
		}
	}
	return nil
}

// ListExisting returns the tiers whose source exists.
func (t Tiers) ListExisting() Tiers {
	return slices.DeleteFunc(slices.Clone(t), func(tier Tier) bool { return !tier.Exists() })
}

// FindFirstUse returns the lowest index of a tier that reads the same source as the tier at index.
// Several tiers can map keys of one source, and they are always at the same version.
func (t Tiers) FindFirstUse(index int) int {
	return slices.IndexFunc(t, func(tier Tier) bool { return tier.Config.Ref == t[index].Config.Ref })
}

// ListVersions returns the versions of the existing tiers.
func (t Tiers) ListVersions() source.Versions {
	var versions source.Versions
	for _, tier := range t {
		if tier.Exists() {
			versions = append(versions, tier.Version)
		}
	}
	return versions
}

// HasSourceError reports whether err is the failure to read a source, at its current version or at an earlier one.
func (s *Snapshot) HasSourceError(err error) bool {
	for _, result := range s.Details.Versions {
		if result.Err != nil && errors.Is(err, result.Err) {
			return true
		}
	}
	return s.Details.Tiers.Err() != nil
}
