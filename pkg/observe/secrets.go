package observe

import (
	"context"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// maxReadAttempts bounds how often the Secrets are read again because another run wrote the state in between.
const maxReadAttempts = 5

func (c *Connection) readSecrets(ctx context.Context, s *snapshot.Snapshot) (err error) {
	if c.Operation.Offline {
		return nil
	}
	if c.client, err = c.clusters.GetClient(c.Tenant.Context); err != nil {
		return err
	}
	s.Context, s.Server = c.client.Context, c.client.Server
	var found cluster.TenantSecrets
	if c.Tenant.Immutable {
		found, err = c.readMetadataAndState(ctx)
	} else {
		found, err = c.readPayloads(ctx)
	}
	schemes := append([]naming.Scheme{c.Tenant.Names}, found.State.ListFormerSchemes(c.Tenant.Names)...)
	s.State, s.Secrets = found.State, snapshot.NewInventory(c.Tenant.Name, schemes, found.Apps)
	return err
}

// readMetadataAndState makes both requests at once. The list has the state's version too, which shows that they agree.
func (c *Connection) readMetadataAndState(ctx context.Context) (cluster.TenantSecrets, error) {
	for range maxReadAttempts {
		var found cluster.TenantSecrets
		var recorded state.Observed
		err := parallel.Do(func() (err error) {
			found, err = c.client.ListSecretMetadata(ctx, c.Tenant.Namespace, c.Tenant.Name, c.Tenant.Names.Key)
			return err
		}, func() (err error) {
			recorded, err = c.client.GetState(ctx, c.Tenant.Namespace, c.Tenant.Name)
			return err
		})
		if err != nil {
			return cluster.TenantSecrets{}, err
		}
		if found.HasPayloads && found.State.Exists() {
			return found, nil
		}
		if recorded.Precondition == found.State.Precondition || !found.State.Exists() && !recorded.IsLabelled {
			found.State = recorded
			return found, nil
		}
	}
	return cluster.TenantSecrets{}, newStateConflictError(c.Tenant.Name)
}

// readPayloads serves a tenant whose Secrets are updated in place, which needs their payloads and retains no others.
// The list omits a state that has lost its labels. The role of a healing job may not ask for that one by name.
func (c *Connection) readPayloads(ctx context.Context) (cluster.TenantSecrets, error) {
	for range maxReadAttempts {
		found, err := c.client.ListSecrets(ctx, c.Tenant.Namespace, c.Tenant.Name, c.Tenant.Names.Key)
		if err != nil || found.State.Exists() || c.Operation.Kind == operation.Heal {
			return found, err
		}
		found.State, err = c.client.GetState(ctx, c.Tenant.Namespace, c.Tenant.Name)
		if err != nil || !found.State.IsLabelled {
			return found, err
		}
	}
	return cluster.TenantSecrets{}, newStateConflictError(c.Tenant.Name)
}

func newStateConflictError(tenant string) error {
	return usererror.New("cannot read Secret %s: %w", state.FormatName(tenant), cluster.ErrConflict).
		Hint("run the command again")
}
