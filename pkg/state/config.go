package state

import (
	"maps"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

// Config is the effective configuration of a tenant. It is recorded so that a run with a missing or outdated
// config file, or with another AWS profile, cannot undo the pipeline's work.
type Config struct {
	// Tiers are the sources that exist, lowest first.
	Tiers     []Tier         `json:"sources"`
	Names     naming.Scheme  `json:"names"`
	Formats   naming.Formats `json:"formats,omitzero"`
	Immutable bool           `json:"immutable"`
	// AppImmutable overrides Immutable for some apps.
	AppImmutable map[string]bool `json:"appImmutable,omitempty"`
	ArgoCD       ArgoCD          `json:"argocd,omitzero"`
	// UsesWaves reports that shared sources advance only in waves.
	UsesWaves bool `json:"usesWaves,omitzero"`
}

// Tier is one configured source.
type Tier struct {
	Source source.Identity `json:"source"`
	// Group is the sorted list of apps that receive the tier. It is nil if all apps do.
	Group []string `json:"group,omitzero"`
	// Pin is the version or stage that the config file selects, as "version=ID" or "stage=NAME".
	Pin string `json:"pin,omitempty"`
	// Map has the source key of each destination key path. It is nil unless the tier is mapped.
	Map map[string]string `json:"map,omitempty"`
	// Rotates reports that earlier values of the source may no longer work.
	Rotates bool `json:"rotates,omitzero"`
	// MountPaths has each app's paths of the source. It is nil unless the source is a file that apps mount.
	MountPaths  map[string][]string  `json:"mountPaths,omitempty"`
	Extractions document.Extractions `json:"extractions,omitempty"`
}

// ArgoCD locates the plugin's side of a tenant. It is zero unless hashes are delivered through the plugin.
type ArgoCD struct {
	PublishAs string `json:"publishAs"`
	Namespace string `json:"namespace"`
	// Server is the address of Argo CD's cluster as the first publishing run saw it. Other runs may use another
	// address.
	Server string `json:"server,omitempty"`
}

// IsImmutable reports whether a new value of the app gets an immutable Secret.
func (c Config) IsImmutable(app string) bool {
	if immutable, overridden := c.AppImmutable[app]; overridden {
		return immutable
	}
	return c.Immutable
}

// FindTier returns the tier of a source.
func (c Config) FindTier(identity source.Identity) (Tier, bool) {
	index := slices.IndexFunc(c.Tiers, func(tier Tier) bool { return tier.Source == identity })
	if index < 0 {
		return Tier{}, false
	}
	return c.Tiers[index], true
}

// Equal reports whether both configurations are the same.
func (c Config) Equal(other Config) bool {
	return c.Names == other.Names && c.Immutable == other.Immutable && c.ArgoCD == other.ArgoCD &&
		c.UsesWaves == other.UsesWaves &&
		c.Formats.Equal(other.Formats) && maps.Equal(c.AppImmutable, other.AppImmutable) &&
		slices.EqualFunc(c.Tiers, other.Tiers, Tier.equal)
}

func (t Tier) equal(other Tier) bool {
	return t.Pin == other.Pin && t.Rotates == other.Rotates && t.HasSameKeys(other)
}

// HasSameKeys reports whether both take the same keys of the same source, for the same apps.
func (t Tier) HasSameKeys(other Tier) bool {
	return t.Source == other.Source &&
		(t.Group == nil) == (other.Group == nil) && slices.Equal(t.Group, other.Group) &&
		maps.Equal(t.Map, other.Map) &&
		maps.EqualFunc(t.MountPaths, other.MountPaths, slices.Equal) && t.Extractions.Equal(other.Extractions)
}
