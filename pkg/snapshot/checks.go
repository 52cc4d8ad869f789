package snapshot

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/check"
	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/schema"
	"github.com/tiersecret/kubectl-tiersecret/pkg/spring"
)

// LoadedRules is the content of a config.RuleFiles, or why it could not be loaded.
type LoadedRules struct {
	Schema   *schema.Schema
	Metadata *spring.Metadata
	Err      error
}

// GetRules returns the app's schema and metadata.
func (r *Reader) GetRules(app string) (check.Rules, error) {
	files := r.Tenant.GetRuleFiles(app)
	loaded, wasRead := r.Details.Rules[files]
	if !wasRead && files != (config.RuleFiles{}) {
		r.getRequest().Rules = append(r.getRequest().Rules, files)
	}
	rules := check.Rules{Metadata: loaded.Metadata}
	if loaded.Schema != nil {
		rules.Schema = loaded.Schema.GetView(app)
	}
	return rules, loaded.Err
}

// GetFleetValues implements check.Fleet.
func (r *Reader) GetFleetValues(query check.FleetQuery) check.FleetValues {
	values, wasRead := r.Details.FleetValues[query]
	if !wasRead && !slices.Contains(r.getRequest().FleetValues, query) {
		r.getRequest().FleetValues = append(r.getRequest().FleetValues, query)
	}
	return values
}

// GetPublicKeys returns which of the app's keys may be printed. That excludes each key that rotates in the current
// tiers, in otherTiers, or in any recorded revision.
func (s *Snapshot) GetPublicKeys(app string, otherTiers ...Tier) document.PublicKeys {
	public := document.PublicKeys{Patterns: s.Tenant.Checks.PublicKeys}
	if len(public.Patterns) == 0 {
		return public
	}
	for _, tier := range slices.Concat(s.Details.Tiers, otherTiers) {
		isReceived := tier.Config.Apps == nil || slices.Contains(tier.Config.Apps, app)
		if tier.Config.Rotates && tier.Document != nil && isReceived {
			public.Rotating = append(public.Rotating, tier.Document.ListKeys(app)...)
		}
	}
	for _, revision := range s.State.Revisions {
		for _, rotating := range revision.RotatingKeys.List(app) {
			public.Rotating = append(public.Rotating, rotating.Key)
		}
	}
	slices.Sort(public.Rotating)
	public.Rotating = slices.Compact(public.Rotating)
	return public
}
