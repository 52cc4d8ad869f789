package cluster

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
)

const (
	coreAPI            = "/api/v1"
	acceptMetadataList = "application/vnd.kubernetes.protobuf;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1," +
		"application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
)

// verb is the RBAC verb of a request.
type verb string

const (
	verbGet    verb = "get"
	verbList   verb = "list"
	verbWatch  verb = "watch"
	verbCreate verb = "create"
	verbUpdate verb = "update"
	verbPatch  verb = "patch"
	verbDelete verb = "delete"
)

// request is one call to the API server.
type request struct {
	verb verb
	// apiPath is the path of the group and version. It defaults to coreAPI.
	apiPath                   string
	resource, namespace, name string
	selector                  string
	body                      runtime.Object
	dryRun                    bool
	continueToken             string
	// accept replaces the default media types.
	accept string
	// isUnstructured selects JSON instead of protobuf, for a kind that the scheme lacks.
	isUnstructured bool
}

func (r request) String() string {
	text := strings.TrimSpace(fmt.Sprintf("%s %s %s", r.verb, r.resource, r.name))
	if r.namespace == "" {
		return text
	}
	return text + " in namespace " + r.namespace
}

func (r request) isRead() bool { return r.verb == verbGet || r.verb == verbList || r.verb == verbWatch }

// mayExposeValue reports whether the response, including an error, can contain a secret value.
func (r request) mayExposeValue() bool { return r.resource == secrets }

type apiObject interface {
	runtime.Object
	metav1.Object
}

// newWriteRequest creates an object that has no resourceVersion, and otherwise updates it with that resourceVersion as
// the precondition.
func newWriteRequest(resource string, object apiObject, dryRun bool) request {
	r := request{
		verb:      verbUpdate,
		resource:  resource,
		namespace: object.GetNamespace(),
		name:      object.GetName(),
		body:      object,
		dryRun:    dryRun,
	}
	if object.GetResourceVersion() == "" {
		r.verb = verbCreate
	}
	return r
}

// newDeleteRequest deletes an object with UID and resourceVersion preconditions.
func newDeleteRequest(resource, namespace, name string, uid types.UID, version string, dryRun bool) request {
	options := &metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &uid, ResourceVersion: &version}}
	if dryRun {
		options.DryRun = []string{metav1.DryRunAll} // with a body, the server ignores the query parameter
	}
	return request{verb: verbDelete, resource: resource, namespace: namespace, name: name, body: options}
}

func (c *Client) buildRequest(r request) *rest.Request {
	methods := map[verb]string{
		verbCreate: http.MethodPost,
		verbUpdate: http.MethodPut,
		verbPatch:  http.MethodPatch,
		verbDelete: http.MethodDelete,
	}
	client := c.rest
	if r.isUnstructured {
		client = c.unstructured
	}
	built := client.Verb(cmp.Or(methods[r.verb], http.MethodGet)).UseProtobufAsDefaultIfPreferred(!r.isUnstructured).
		AbsPath(cmp.Or(r.apiPath, coreAPI)).NamespaceIfScoped(r.namespace, r.namespace != "").Resource(r.resource)
	if r.name != "" && r.verb != verbCreate {
		built.Name(r.name)
	}
	if r.selector != "" {
		built.Param("labelSelector", r.selector)
	}
	if r.continueToken != "" {
		built.Param("continue", r.continueToken)
	}
	if r.accept != "" {
		built.SetHeader("Accept", r.accept)
	}
	if r.dryRun {
		built.Param("dryRun", metav1.DryRunAll)
	}
	if !r.isRead() && r.verb != verbDelete {
		built.Param("fieldManager", secret.Manager)
	}
	if r.body != nil {
		built.Body(r.body)
	}
	return built
}

// do sends a request, and decodes the response into response unless that is nil.
func (c *Client) do(ctx context.Context, r request, response runtime.Object) error {
	return c.send(ctx, r, func(ctx context.Context) error {
		result := c.buildRequest(r).Do(ctx)
		if response == nil {
			return result.Error()
		}
		return result.Into(response)
	})
}

// send runs call under the MaxInFlight semaphore and c.timeout, and returns a sanitized error.
// Cancelling ctx does not abort a write in flight, so that its outcome can be reported.
func (c *Client) send(ctx context.Context, r request, call func(context.Context) error) error {
	if err := c.inFlight.Acquire(ctx, 1); err != nil {
		return err
	}
	defer c.inFlight.Release(1)
	if !r.isRead() {
		ctx = context.WithoutCancel(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	return c.sanitizeAPIError(r, call(ctx))
}
