package snapshot

import (
	"cmp"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// Reader gives one evaluation of a decision access to a Snapshot's Details. For a detail that has not been read,
// it returns the zero value and notes a request. The decision can go on, so that its requests share a round trip.
type Reader struct {
	*Snapshot
	request *Request
}

// IsIncomplete reports that a result of the Reader was a placeholder, so that what follows from it will be discarded.
// A decision checks it before it makes a request that is worthwhile only if its earlier results were real.
func (r *Reader) IsIncomplete() bool { return r.request != nil }

func (r *Reader) getRequest() *Request {
	r.request = cmp.Or(r.request, &Request{})
	return r.request
}

// GetTiers returns the sources at their current versions.
func (r *Reader) GetTiers() Tiers {
	if r.Details.Tiers == nil {
		r.getRequest().Tiers = true
	}
	return r.Details.Tiers
}

// GetVersion returns the tier at the version with the ID.
func (r *Reader) GetVersion(tier Tier, id string) Tier {
	if tier.Version.ID == id {
		return tier
	}
	result, wasRead := r.Details.Versions[tier.GetRef(id)]
	if !wasRead {
		r.getRequest().Versions = append(r.getRequest().Versions, tier.GetRef(id))
	}
	tier = NewTier(tier.Config, result.Content)
	tier.Err = result.Err
	return tier
}

// GetHistory returns the versions of the tier's source, newest first.
func (r *Reader) GetHistory(tier Tier) []source.HistoryEntry {
	history, wasRead := r.Details.Histories[tier.Config.Ref]
	if !wasRead && tier.HasVersions() {
		r.getRequest().Histories = append(r.getRequest().Histories, tier.Config.Ref)
	}
	return history
}

// GetSecret returns the Secret with the name and its payload, or nil if there is none. The Secret may be unmanaged.
func (r *Reader) GetSecret(name string) *secret.Observed {
	observed := r.Secrets.Get(name)
	isKnown := r.Details.ReadSecrets[name] || observed != nil && observed.HasPayload()
	if !isKnown && r.Server != "" {
		r.getRequest().Secrets = append(r.getRequest().Secrets, name)
	}
	return observed
}

// FindValue returns the value with the hash, if it is known or a Secret retains it. The empty hash has the zero Value.
func (r *Reader) FindValue(hash string) (document.Value, bool) {
	if known, isKnown := r.KnownValues[hash]; isKnown || hash == "" {
		return document.Value{Payload: known, Hash: hash}, true
	}
	observed := r.Secrets.findByHash(hash)
	if observed == nil || !r.GetSecret(observed.Name).HasPayload() {
		return document.Value{}, false
	}
	return document.Value{Payload: observed.Value, Hash: observed.Hash}, true
}

// GetDeliveries returns what each of the tenant's deliveries carries.
func (r *Reader) GetDeliveries() []Delivery {
	if r.Details.Deliveries == nil {
		r.getRequest().Deliveries = true
	}
	return r.Details.Deliveries
}

// ListDelivered returns the app's injection in each delivery that has one.
func (r *Reader) ListDelivered(app string) []naming.Injection {
	var injections []naming.Injection
	for _, delivery := range r.GetDeliveries() {
		if injection := delivery.Injections[app]; injection.Secret != "" {
			injections = append(injections, injection)
		}
	}
	return injections
}

// IsCarried reports whether each of the revision's deliveries is seen to carry it now.
func (r *Reader) IsCarried(revision state.Revision) bool {
	for _, name := range revision.Deliveries {
		if !slices.ContainsFunc(r.GetDeliveries(), func(delivery Delivery) bool {
			return delivery.Name == name && len(delivery.Injections) > 0 &&
				!revision.Apps.HasDifferentHash(delivery.Injections)
		}) {
			return false
		}
	}
	return len(revision.Deliveries) > 0
}

// WasCarried reports whether there is evidence of the delivery.
func (r *Reader) WasCarried(query PastDelivery) bool {
	wasCarried, wasRead := r.Details.Carried[query]
	if !wasRead {
		r.getRequest().Carried = append(r.getRequest().Carried, query)
	}
	return wasCarried
}

// ListManifestWorkloads returns the names of the workloads in the app's manifests.
func (r *Reader) ListManifestWorkloads(app string) []string {
	if r.Details.ManifestWorkloads == nil {
		r.getRequest().ManifestWorkloads = true
	}
	return r.Details.ManifestWorkloads[app]
}

// HasNoPods reports whether the app's manifests are known to have no workload that would run its value.
func (r *Reader) HasNoPods(app string) bool {
	if r.Details.AppsWithoutPods == nil {
		r.getRequest().AppsWithoutPods = true
	}
	return r.Details.AppsWithoutPods[app]
}

// IsOptedOut reports whether all workloads in the app's manifests opt out of the injection.
func (r *Reader) IsOptedOut(app string) bool {
	isOptedOut, wasRead := r.Details.OptedOut[app]
	if !wasRead {
		r.getRequest().OptOuts = append(r.getRequest().OptOuts, app)
	}
	return isOptedOut
}

// ListObjects returns the objects of the kinds in the tenant's namespace. If a kind could not be listed, the result has
// the other kinds' objects and its error, preferably one that is not a missing permission.
func (r *Reader) ListObjects(kinds ...string) Listing {
	var combined Listing
	for _, kind := range kinds {
		listing, wasRead := r.Details.Listings[kind]
		if !wasRead {
			r.getRequest().Kinds = append(r.getRequest().Kinds, kind)
		}
		combined.Objects = append(combined.Objects, listing.Objects...)
		if listing.Err != nil && (combined.Err == nil || combined.IsForbidden && !listing.IsForbidden) {
			combined.Err, combined.IsForbidden = listing.Err, listing.IsForbidden
		}
	}
	return combined
}

// GetReference returns the most relevant user of the Secret.
func (r *Reader) GetReference(secretName string) Reference {
	reference, wasRead := r.Details.References[secretName]
	if !wasRead {
		r.getRequest().References = append(r.getRequest().References, secretName)
	}
	return reference
}

// GetFleet returns what the other tenants record.
func (r *Reader) GetFleet() Fleet {
	if r.Details.Fleet == nil {
		r.getRequest().Fleet = true
		return Fleet{}
	}
	return *r.Details.Fleet
}

// GetConfigCheckout returns the state of the checkout that contains the config file.
func (r *Reader) GetConfigCheckout() Checkout {
	if r.Details.ConfigCheckout == nil {
		r.getRequest().ConfigCheckout = true
		return Checkout{}
	}
	return *r.Details.ConfigCheckout
}
