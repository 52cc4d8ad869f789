package observe

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

func (o *observation) loadSecrets(ctx context.Context) (err error) {
	if o.Policy.Offline {
		return nil
	}
	if o.client, err = o.clusters.GetClient(o.Tenant.Context); err != nil {
		return err
	}
	o.Input.Subject.Context, o.Server = o.client.Context, o.client.Server
	if !o.Tenant.Immutable || !o.Policy.CanOmitSuperseded() {
		return o.loadInventory(ctx, nil)
	}
	cached, err := o.client.GetCachedState(ctx, o.Tenant.Namespace, o.Tenant.Name)
	if err != nil && !errors.Is(err, cluster.ErrForbidden) { // an idle run needs only the permission to list
		return err
	}
	if err := o.loadInventory(ctx, cached.SupersededHashes); err != nil || !o.Input.OmitsSuperseded {
		return err
	}
	if o.Input.State.Precondition != cached.Precondition || !o.Input.MatchesLatestRevision() {
		return o.loadInventory(ctx, nil)
	}
	return nil
}

// loadInventory lists the state and the apps' Secrets, except those that are labelled with one of omittedHashes.
func (o *observation) loadInventory(ctx context.Context, omittedHashes []string) error {
	found, err := o.listSecrets(ctx, secret.Selector{Tenant: o.Tenant.Name, ExceptHashes: omittedHashes})
	schemes := append([]naming.Scheme{o.Tenant.Names}, found.State.ListFormerSchemes(o.Tenant.Names)...)
	o.Input.Secrets, o.Input.State = plan.NewInventory(o.Tenant.Name, schemes, found.Apps), found.State
	o.Input.Subject.Revision, o.Input.OmitsSuperseded = found.State.Latest.Number, len(omittedHashes) > 0
	return err
}

// loadSuperseded lists the Secrets that loadInventory omitted, if the plan depends on them.
func (o *observation) loadSuperseded(ctx context.Context) error {
	if !o.Input.NeedsSuperseded() {
		return nil
	}
	found, err := o.listSecrets(ctx, secret.Selector{Tenant: o.Tenant.Name, OnlyHashes: o.Input.State.SupersededHashes})
	o.Input.Secrets, o.Input.OmitsSuperseded = o.Input.Secrets.With(found.Apps), false
	return err
}

func (o *observation) listSecrets(ctx context.Context, selector secret.Selector) (cluster.TenantSecrets, error) {
	if o.Tenant.Immutable {
		return o.client.ListSecretMetadata(ctx, o.Tenant.Namespace, selector, o.Tenant.Names.Key)
	}
	// Updating a Secret in place needs its payload, and such a tenant retains no earlier payloads.
	return o.client.ListSecrets(ctx, o.Tenant.Namespace, selector, o.Tenant.Names.Key)
}

// loadDetails reads, in one round trip, the revisions and the Secrets that the metadata showed to be needed.
func (o *observation) loadDetails(ctx context.Context) error {
	if o.Policy.Offline {
		return nil
	}
	var secrets []*secret.Observed
	names, needsRevisions := o.Input.ListSecretsToGet(), o.Input.NeedsRevisions()
	if len(names) == 0 && !needsRevisions {
		return nil
	}
	err := parallel.Do(func() (err error) {
		secrets, err = o.client.GetSecrets(ctx, o.Tenant.Namespace, names, o.Tenant.Names.Key)
		return err
	}, func() error {
		if !needsRevisions {
			return nil
		}
		return o.loadRevisions(ctx)
	})
	if err != nil {
		return err
	}
	o.Input.Secrets = o.Input.Secrets.With(secrets)
	// The revisions can show that more Secrets are needed, but not for an ordinary change.
	names = slices.DeleteFunc(o.Input.ListSecretsToGet(), func(name string) bool { return o.Input.Secrets.Get(name) == nil })
	if secrets, err = o.client.GetSecrets(ctx, o.Tenant.Namespace, names, o.Tenant.Names.Key); len(secrets) > 0 {
		o.Input.Secrets = o.Input.Secrets.With(secrets)
	}
	return err
}

// loadRevisions reads the whole state Secret, unless it has been read. It returns cluster.ErrConflict if the
// Secret has changed since it was listed, because the desired values depend on the listed holds.
func (o *observation) loadRevisions(ctx context.Context) error {
	listed := o.Input.State
	if listed.HasPayload || o.Policy.Offline {
		return nil
	}
	loaded, err := o.client.GetState(ctx, o.Tenant.Namespace, o.Tenant.Name)
	if err != nil {
		return err
	}
	if loaded.Precondition != listed.Precondition && (listed.Precondition != secret.Precondition{} || loaded.IsValid && loaded.IsLabelled) {
		return newStateConflictError(o.Tenant.Name)
	}
	if !listed.IsValid {
		loaded = state.Observed{Precondition: loaded.Precondition, HasPayload: true}
	}
	if o.Input.State = loaded; loaded.Precondition != (secret.Precondition{}) && len(loaded.Revisions) == 0 {
		o.Input.AddWarning(fmt.Sprintf("Secret %s is corrupt, so the earlier revisions are lost; the next write rebuilds it from the tenant's Secrets", state.FormatName(o.Tenant.Name)))
	}
	return nil
}
