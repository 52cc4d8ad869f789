package cluster

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

const secrets = "secrets"

// TenantSecrets are the Secrets that are labelled as one tenant's.
type TenantSecrets struct {
	Apps []*secret.Observed
	// State has only its Precondition unless HasPayloads is set.
	State       state.Observed
	HasPayloads bool
}

// ListSecrets returns the tenant's Secrets with their payloads. key is the data key that holds a value.
func (c *Client) ListSecrets(ctx context.Context, namespace, tenant, key string) (TenantSecrets, error) {
	var list corev1.SecretList
	if err := c.do(ctx, newSecretListRequest(namespace, tenant), &list); err != nil {
		return TenantSecrets{}, err
	}
	found, decoder := TenantSecrets{HasPayloads: true}, secret.NewDecoder(key)
	for _, object := range list.Items { // object is a copy, so retaining one Secret does not retain the list
		if object.Name != state.FormatName(tenant) {
			found.Apps = append(found.Apps, decoder.Decode(&object))
			continue
		}
		var err error
		if found.State, err = state.Decode(&object); err != nil {
			return TenantSecrets{}, err
		}
	}
	return found, nil
}

// ListSecretMetadata is ListSecrets without the payloads, so that its cost does not grow with the size of retained
// revisions. If another client has written a Secret's data, it returns the result of ListSecrets instead.
func (c *Client) ListSecretMetadata(ctx context.Context, namespace, tenant, key string) (TenantSecrets, error) {
	var list metav1.PartialObjectMetadataList
	r := newSecretListRequest(namespace, tenant)
	r.accept = acceptMetadataList
	if err := c.do(ctx, r, &list); err != nil {
		return TenantSecrets{}, err
	}
	var found TenantSecrets
	decoder, stateName := secret.NewDecoder(key), state.FormatName(tenant)
	for index := range list.Items {
		metadata := &list.Items[index].ObjectMeta
		if metadata.Name == stateName {
			found.State.Precondition = secret.NewPrecondition(metadata)
			continue
		}
		observed, isVerified := decoder.DecodeMetadata(metadata)
		if !isVerified {
			return c.ListSecrets(ctx, namespace, tenant, key)
		}
		found.Apps = append(found.Apps, observed)
	}
	return found, nil
}

func newSecretListRequest(namespace, tenant string) request {
	return request{verb: verbList, resource: secrets, namespace: namespace, selector: secret.FormatSelector(tenant)}
}

// GetSecrets returns those of the named Secrets that exist, with their payloads.
func (c *Client) GetSecrets(
	ctx context.Context,
	namespace string,
	names []string,
	key string,
) ([]*secret.Observed, error) {
	found, err := parallel.Map(MaxInFlight, names, func(name string) (*secret.Observed, error) {
		object, err := c.getSecret(ctx, namespace, name)
		if object == nil {
			return nil, err
		}
		return secret.NewDecoder(key).Decode(object), nil
	})
	return slices.DeleteFunc(found, func(observed *secret.Observed) bool { return observed == nil }), err
}

// getSecret returns nil for a Secret that does not exist.
func (c *Client) getSecret(ctx context.Context, namespace, name string) (*corev1.Secret, error) {
	var object corev1.Secret
	err := c.do(
		ctx, request{verb: verbGet, resource: secrets, namespace: namespace, name: name}, &object,
	)
	if err != nil {
		return nil, ignoreNotFound(err)
	}
	return &object, nil
}

// WriteSecret creates a Secret, or updates the version of it that write.Precondition names; any other state of the
// Secret is ErrConflict. existing is nil for a create. If it lacks its payload, and value cannot stand in for that, the
// update costs one more request. The write fails if the stored data does not have write.Hash.
func (c *Client) WriteSecret(
	ctx context.Context,
	namespace string,
	write secret.Write,
	existing *secret.Observed,
	value payload.Payload,
	dryRun bool,
) error {
	if existing == nil || existing.HasPayload() {
		return c.sendSecret(ctx, namespace, write, existing, value, dryRun)
	}
	if write.CanRebuild(existing, value) {
		err := c.sendSecret(ctx, namespace, write, existing, value, dryRun)
		if !errors.Is(err, errInvalid) { // otherwise admission may have added to the data, which metadata does not show
			return err
		}
	}
	found, err := c.GetSecrets(ctx, namespace, []string{write.Name}, write.Key)
	switch {
	case err != nil:
		return err
	case len(found) == 0 || found[0].Precondition != write.Precondition:
		return usererror.New("cannot update Secret %s in namespace %s: %w", write.Name, namespace, ErrConflict).
			Hint("run the command again")
	case found[0].Immutable && found[0].Hash != write.Hash:
		return newMutatedSecretError(write.Name)
	default:
		return c.sendSecret(ctx, namespace, write, found[0], value, dryRun)
	}
}

func (c *Client) sendSecret(
	ctx context.Context,
	namespace string,
	write secret.Write,
	existing *secret.Observed,
	value payload.Payload,
	dryRun bool,
) error {
	object, err := write.BuildObject(existing, value)
	if err != nil {
		return err
	}
	object.Namespace = namespace
	var stored corev1.Secret
	if err := c.do(ctx, newWriteRequest(secrets, object, dryRun), &stored); err != nil {
		return err
	}
	if secret.NewDecoder(write.Key).Decode(&stored).Hash != write.Hash {
		return newMutatedSecretError(write.Name)
	}
	return nil
}

// newMutatedSecretError returns the error for a Secret that admission stored with other data than was sent.
func newMutatedSecretError(name string) error {
	return usererror.New("Secret %s was stored with other data than was sent: a mutating admission webhook or policy changed it", name).
		Hint("exempt Secrets labelled %s=%s from that webhook or policy, delete this Secret if it is immutable, and run the command again", secret.ManagedByLabel, secret.Manager)
}

// DeleteSecret deletes the version of a Secret that precondition names. A Secret that no longer exists is not an error.
func (c *Client) DeleteSecret(
	ctx context.Context,
	namespace, name string,
	precondition secret.Precondition,
	dryRun bool,
) error {
	return ignoreNotFound(
		c.do(
			ctx,
			newDeleteRequest(
				secrets, namespace, name, types.UID(precondition.UID), precondition.ResourceVersion, dryRun,
			),
			nil,
		),
	)
}

// GetState returns the tenant's state, or the zero value if there is no state Secret.
func (c *Client) GetState(ctx context.Context, namespace, tenant string) (state.Observed, error) {
	object, err := c.getSecret(ctx, namespace, state.FormatName(tenant))
	if object == nil {
		return state.Observed{}, err
	}
	return state.Decode(object)
}

// WriteState creates or conditionally updates a result of state.State.BuildObject.
// It returns the precondition of the next write.
func (c *Client) WriteState(
	ctx context.Context,
	namespace string,
	object *corev1.Secret,
	dryRun bool,
) (secret.Precondition, error) {
	object.Namespace = namespace
	var stored corev1.Secret
	err := c.do(ctx, newWriteRequest(secrets, object, dryRun), &stored)
	return secret.NewPrecondition(&stored.ObjectMeta), err
}
