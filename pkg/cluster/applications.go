package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

const (
	argoAPI      = "/apis/argoproj.io/v1alpha1"
	applications = "applications"

	// RefreshAnnotation requests a refresh. Argo CD removes it when the refresh is complete.
	RefreshAnnotation = "argocd.argoproj.io/refresh"
)

// ArgoCDClient reads and patches Argo CD's objects in one namespace.
type ArgoCDClient struct {
	client    *Client
	namespace string
}

// ArgoCD returns the client for Argo CD's objects in namespace.
func (c *Client) ArgoCD(namespace string) ArgoCDClient {
	return ArgoCDClient{client: c, namespace: namespace}
}

// GetRequestTimeout returns the limit on the duration of one request.
func (a ArgoCDClient) GetRequestTimeout() time.Duration { return a.client.timeout }

// ListApplications returns every Application.
func (a ArgoCDClient) ListApplications(ctx context.Context) ([]Application, error) {
	var all []Application
	for r := newArgoRequest(verbList, applications, a.namespace, ""); ; {
		var page struct {
			Metadata metav1.ListMeta `json:"metadata"`
			Items    []Application   `json:"items"`
		}
		err := getJSON(ctx, a.client, r, &page)
		if errors.Is(err, errNotFound) {
			return nil, usererror.New("context %s has no Argo CD", a.client.Context).
				Hint("name Argo CD's cluster with --argocd-context")
		}
		if err != nil {
			return nil, err
		}
		all = append(all, page.Items...)
		r.continueToken = page.Metadata.Continue
		if r.continueToken == "" {
			return all, nil
		}
	}
}

// GetApplication returns the zero Application if it does not exist.
func (a ArgoCDClient) GetApplication(ctx context.Context, name string) (Application, error) {
	var application Application
	err := getJSON(ctx, a.client, newArgoRequest(verbGet, applications, a.namespace, name), &application)
	return application, ignoreNotFound(err)
}

// GetApplicationSetStrategy returns the type of an ApplicationSet's strategy, which is "" if it has none or does not
// exist.
func (a ArgoCDClient) GetApplicationSetStrategy(ctx context.Context, name string) (string, error) {
	var object struct {
		Spec struct {
			Strategy struct {
				Type string `json:"type"`
			} `json:"strategy"`
		} `json:"spec"`
	}
	err := getJSON(ctx, a.client, newArgoRequest(verbGet, "applicationsets", a.namespace, name), &object)
	return object.Spec.Strategy.Type, ignoreNotFound(err)
}

// RequestHardRefresh makes Argo CD render an Application again, bypassing its manifest cache.
func (a ArgoCDClient) RequestHardRefresh(ctx context.Context, name string) error {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"hard"}}}`, RefreshAnnotation)
	return a.patchApplication(ctx, name, patch)
}

// RequestFullSync requests a hard refresh and clears status.operationState in one patch, conditional on
// resourceVersion.
//
// Argo CD uses that field to recognize a commit that it has already synced, and then only self-heals: without hooks,
// with a back-off, and never after a failure. Without it, the refresh sets the same operation as for a new commit,
// subject to the sync policy and the sync windows. Setting operation after the refresh would be too late, as the
// refresh itself starts the self-heal. If no manifest has changed, no sync starts, and Argo CD shows no last operation
// until the next one.
func (a ArgoCDClient) RequestFullSync(ctx context.Context, name, resourceVersion string) error {
	const patch = `{"metadata":{"resourceVersion":%q,"annotations":{%q:"hard"}},"status":{"operationState":null}}`
	return a.patchApplication(ctx, name, fmt.Appendf(nil, patch, resourceVersion, RefreshAnnotation))
}

// TerminateOperation ends an Application's running sync as `argocd app terminate-op` does, conditional on
// resourceVersion. With refresh, Argo CD also looks for a newer commit now, instead of at its next poll.
func (a ArgoCDClient) TerminateOperation(ctx context.Context, name, resourceVersion string, refresh bool) error {
	const patch = `{"metadata":{"resourceVersion":%q%s},"status":{"operationState":{"phase":"Terminating"}}}`
	annotations := ""
	if refresh {
		annotations = fmt.Sprintf(`,"annotations":{%q:"normal"}`, RefreshAnnotation)
	}
	return a.patchApplication(ctx, name, fmt.Appendf(nil, patch, resourceVersion, annotations))
}

// patchApplication ignores a deleted Application. The error for a response with 403 wraps ErrForbidden.
func (a ArgoCDClient) patchApplication(ctx context.Context, name string, patch []byte) error {
	r := newArgoRequest(verbPatch, applications, a.namespace, name)
	isForbidden := false
	err := a.client.send(ctx, r, func(ctx context.Context) error {
		err := a.client.buildRequest(r).
			SetHeader("Content-Type", string(types.MergePatchType)).
			Body(patch).
			Do(ctx).
			Error()
		isForbidden = apierrors.IsForbidden(err)
		return err
	})
	if isForbidden {
		return classifiedError{err, ErrForbidden}
	}
	return ignoreNotFound(err)
}

func newArgoRequest(verb verb, resource, namespace, name string) request {
	return request{
		verb:           verb,
		apiPath:        argoAPI,
		isUnstructured: true,
		resource:       resource,
		namespace:      namespace,
		name:           name,
	}
}

// getJSON sends a get or a list request, and decodes only the fields that result declares.
func getJSON[T any](ctx context.Context, c *Client, r request, result *T) error {
	return c.send(ctx, r, func(ctx context.Context) error {
		built := c.buildRequest(r)
		if r.verb == verbList {
			built.Param("limit", pageSize)
		}
		response := built.Do(ctx)
		if err := response.Error(); err != nil {
			return err
		}
		body, _ := response.Raw() // its error is the one above
		return json.Unmarshal(body, result)
	})
}
