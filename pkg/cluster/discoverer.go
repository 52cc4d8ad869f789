package cluster

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// ErrStaleAPI means that the API server cannot reach the aggregated server of an API.
var ErrStaleAPI = errors.New("its aggregated API server is unavailable")

// Discoverer reads what an API server serves. The Client applies the timeout, caches the APIs and sanitizes the errors.
type Discoverer interface {
	// GetServerVersion returns a version such as v1.38.0.
	GetServerVersion(ctx context.Context) (string, error)
	// ListAPIs returns every version of every group, with the served versions of a group in order of preference.
	// The failure of a single version is in its API.Err, and is not an error of ListAPIs.
	ListAPIs(ctx context.Context) ([]API, error)
}

// API is one version of an API group.
type API struct {
	GroupVersion schema.GroupVersion
	// Resources includes subresources, whose names contain a slash.
	Resources []metav1.APIResource
	// Err is the reason why Resources is unknown: ErrStaleAPI, or the error of a request.
	Err error
}

// missingDiscoverer is the Discoverer of a Pool without Options.NewDiscoverer.
type missingDiscoverer struct{}

var errNoDiscoverer = errors.New("this program has no discovery client")

func (missingDiscoverer) GetServerVersion(context.Context) (string, error) {
	return "", errNoDiscoverer
}

func (missingDiscoverer) ListAPIs(context.Context) ([]API, error) { return nil, errNoDiscoverer }
