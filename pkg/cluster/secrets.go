package cluster

import (
	"cmp"
	"context"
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
	Apps  []*secret.Observed
	State state.Observed
}

// ListSecrets returns the selected Secrets with their payloads. key is the data key that holds a value.
func (c *Client) ListSecrets(ctx context.Context, namespace string, selector secret.Selector, key string) (found TenantSecrets, err error) {
	var list corev1.SecretList
	if err := c.do(ctx, newSecretListRequest(namespace, selector), &list); err != nil {
		return found, err
	}
	decoder := secret.NewDecoder(key)
	for _, object := range list.Items { // object is a copy, so retaining one Secret does not retain the list
		if object.Name != state.FormatName(selector.Tenant) {
			found.Apps = append(found.Apps, decoder.Decode(&object))
		} else if found.State, err = state.Decode(&object); err != nil {
			return found, err
		}
	}
	return found, nil
}

// ListSecretMetadata is ListSecrets without the payloads, so that its cost does not grow with the size of retained
// revisions. If another client has written a Secret's data, it returns the result of ListSecrets instead.
func (c *Client) ListSecretMetadata(ctx context.Context, namespace string, selector secret.Selector, key string) (found TenantSecrets, err error) {
	decoder, stateName := secret.NewDecoder(key), state.FormatName(selector.Tenant)
	var stateErr error
	needsPayloads := false
	err = c.visitMetadata(ctx, newSecretListRequest(namespace, selector), func(metadata *metav1.ObjectMeta) {
		if metadata.Name == stateName {
			found.State, stateErr = state.DecodeMetadata(metadata)
			return
		}
		observed, isVerified := decoder.DecodeMetadata(metadata)
		found.Apps, needsPayloads = append(found.Apps, observed), needsPayloads || !isVerified
	})
	if err = cmp.Or(err, stateErr); err != nil {
		return TenantSecrets{}, err
	}
	if needsPayloads {
		return c.ListSecrets(ctx, namespace, selector, key)
	}
	return found, nil
}

func newSecretListRequest(namespace string, selector secret.Selector) request {
	return request{verb: verbList, resource: secrets, namespace: namespace, selector: selector.String()}
}

// GetSecrets returns those of the named Secrets that exist, with their payloads.
func (c *Client) GetSecrets(ctx context.Context, namespace string, names []string, key string) ([]*secret.Observed, error) {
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
	if err := c.do(ctx, request{verb: verbGet, resource: secrets, namespace: namespace, name: name}, &object); err != nil {
		return nil, ignoreNotFound(err)
	}
	return &object, nil
}

// WriteSecret creates a Secret, or updates the version of it that write.Precondition names; any other state of the
// Secret is ErrConflict. existing may be nil or lack its payload, which costs one more request for an update.
// The write fails if the stored data does not have write.Hash.
func (c *Client) WriteSecret(ctx context.Context, namespace string, write secret.Write, existing *secret.Observed, value payload.Payload, dryRun bool) error {
	if write.Precondition != (secret.Precondition{}) && (existing == nil || !existing.HasPayload()) {
		found, err := c.GetSecrets(ctx, namespace, []string{write.Name}, write.Key)
		if err != nil {
			return err
		}
		if len(found) == 0 || found[0].Precondition != write.Precondition {
			return usererror.New("cannot update Secret %s in namespace %s: %w", write.Name, namespace, ErrConflict).Hint("run the command again")
		}
		existing = found[0]
	}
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
func (c *Client) DeleteSecret(ctx context.Context, namespace, name string, precondition secret.Precondition, dryRun bool) error {
	return ignoreNotFound(c.do(ctx, newDeleteRequest(secrets, namespace, name, types.UID(precondition.UID), precondition.ResourceVersion, dryRun), nil))
}

// GetState returns the tenant's state with its revisions, or the zero value if there is no state Secret.
func (c *Client) GetState(ctx context.Context, namespace, tenant string) (state.Observed, error) {
	object, err := c.getSecret(ctx, namespace, state.FormatName(tenant))
	if object == nil {
		return state.Observed{HasPayload: true}, err
	}
	return state.Decode(object)
}

// GetCachedState returns the tenant's state without its revisions, from the API server's cache, which can be outdated.
// It returns the zero value if there is no state Secret.
func (c *Client) GetCachedState(ctx context.Context, namespace, tenant string) (state.Observed, error) {
	var object metav1.PartialObjectMetadata
	r := request{verb: verbGet, resource: secrets, namespace: namespace, name: state.FormatName(tenant), accept: acceptMetadata, resourceVersion: anyResourceVersion}
	if err := c.do(ctx, r, &object); err != nil {
		return state.Observed{}, ignoreNotFound(err)
	}
	return state.DecodeMetadata(&object.ObjectMeta)
}

// WriteState creates or conditionally updates the tenant's state Secret, and returns the precondition of the next write.
func (c *Client) WriteState(ctx context.Context, namespace, tenant string, next state.State, precondition secret.Precondition, dryRun bool) (secret.Precondition, error) {
	object, err := next.BuildObject(tenant, precondition)
	if err != nil {
		return precondition, err
	}
	object.Namespace = namespace
	var stored corev1.Secret
	err = c.do(ctx, newWriteRequest(secrets, object, dryRun), &stored)
	return secret.NewPrecondition(&stored.ObjectMeta), err
}
