package cluster

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/singleflight"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// userCache keeps a name once it is known. A failure is not kept, because a loop uses its client for days.
type userCache struct {
	name     atomic.Pointer[string]
	requests singleflight.Group
}

// GetUserName returns the name under which the API server knows the client.
func (c *Client) GetUserName(ctx context.Context) (string, error) {
	if name := c.user.name.Load(); name != nil {
		return *name, nil
	}
	_, err, _ := c.user.requests.Do("", func() (any, error) { return nil, c.reviewUser(ctx) })
	if err != nil {
		return "", err
	}
	return *c.user.name.Load(), nil
}

func (c *Client) reviewUser(ctx context.Context) error {
	const groupVersion = "authentication.k8s.io/v1"
	review, response := &unstructured.Unstructured{}, &unstructured.Unstructured{}
	review.SetAPIVersion(groupVersion)
	review.SetKind("SelfSubjectReview")
	r := newWriteRequest("selfsubjectreviews", review, false)
	r.apiPath, r.isUnstructured = "/apis/"+groupVersion, true
	if err := c.do(ctx, r, response); err != nil {
		return err
	}
	name, _, err := unstructured.NestedString(response.Object, "status", "userInfo", "username")
	c.user.name.Store(&name)
	return err
}
