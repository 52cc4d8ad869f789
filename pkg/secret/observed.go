package secret

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
)

// Observed is a Secret as it was read from the cluster. It may be unmanaged.
type Observed struct {
	Name         string
	Precondition Precondition
	// Tenant and App are empty unless the Secret is labelled as managed.
	Tenant, App string
	// Controller is the kind and name of the controlling owner, if there is one.
	Controller  string
	Immutable   bool
	Terminating bool

	// Hash is the hash of Value, or empty if the data key of its JSON is absent.
	Hash string
	// Value is the managed part of the data. It has only its Projection unless HasPayload returns true.
	Value payload.Payload
	// OtherKeys are the data keys that are not part of Value.
	OtherKeys []string

	// RecordedHash is the hash that tiersecret last wrote. It differs from Hash after an edit by another client.
	RecordedHash string
	// Versions are the versions of the existing sources at the last change, lowest tier first.
	Versions []string
	History  History
	// Basis is zero if an earlier release wrote the Secret.
	Basis Basis
	// Format1 is nil unless the Secret was last written in format 1.
	Format1 *Format1Config
	// HasLastAppliedCopy reports that client-side kubectl apply left a copy of the data in an annotation.
	HasLastAppliedCopy bool

	// getObject is a closure so that formatting an Observed cannot print the data, or an annotation with a copy of it.
	// The object has only its metadata unless hasPayload is set.
	getObject  func() *corev1.Secret
	hasPayload bool
}

// HasPayload reports whether the Secret's data was downloaded, and not only its metadata.
func (o *Observed) HasPayload() bool { return o.hasPayload }

// HasMetadata reports whether the Secret has the labels and annotations.
func (o *Observed) HasMetadata(expected CustomMetadata) bool {
	return expected.isEmpty() || expected.isSetIn(&o.getObject().ObjectMeta)
}

// BelongsTo reports whether the Secret is managed for the tenant under one of the schemes.
// Labels alone are not sufficient, because a copy of a Secret keeps them.
func (o *Observed) BelongsTo(tenant string, schemes []naming.Scheme) bool {
	if o.Tenant != tenant || o.App == "" || o.Controller != "" {
		return false
	}
	ownsName := func(scheme naming.Scheme) bool { return scheme.Owns(tenant, o.App, o.Name) }
	return slices.ContainsFunc(schemes, ownsName) || o.Format1 != nil && ownsName(o.Format1.GetSecretScheme())
}

// HasUnmanagedKeys reports whether the Secret has a data key that none of the schemes uses.
func (o *Observed) HasUnmanagedKeys(schemes []naming.Scheme) bool {
	return slices.ContainsFunc(o.OtherKeys, func(key string) bool {
		usesKey := func(scheme naming.Scheme) bool { return scheme.Key == key }
		return !slices.ContainsFunc(schemes, usesKey) && (o.Format1 == nil || !usesKey(o.Format1.GetSecretScheme()))
	})
}

// SortNewestFirst orders Secrets by the time at which each last became its app's current Secret.
func SortNewestFirst(secrets []*Observed) {
	slices.SortStableFunc(
		secrets,
		func(a, b *Observed) int { return b.History.GetLatestTime().Compare(a.History.GetLatestTime()) },
	)
}
