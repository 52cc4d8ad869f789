package faults

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/test/proxy"
)

// requestID identifies a request across runs and tenants, independently of the order of concurrent requests. Creates of
// one resource are not distinguishable, because their names are in the request bodies.
type requestID struct {
	verb, resource, name string
	// occurrence counts the requests with this verb, resource and name, from 1.
	occurrence int
}

// newSourceReadID returns the ID of a run's nth request to Secrets Manager.
func newSourceReadID(n int) requestID {
	return requestID{verb: "GET", resource: "source", occurrence: n}
}

// identifyRequest returns the request's ID with occurrence 0; the caller sets it.
func (fx *tenantFixture) identifyRequest(request proxy.Request) requestID {
	if request.Service == proxy.AWS {
		return newSourceReadID(0)
	}
	path, _, _ := strings.Cut(request.Target, "?")
	parts := strings.Split(path, "/")
	parts = parts[max(slices.Index(parts, "namespaces"), 0):]
	if len(parts) > 2 {
		parts = parts[2:]
	}
	s := requestID{verb: request.Verb, resource: parts[0], name: fx.stripTenantPrefix(strings.Join(parts[1:], "/"))}
	switch s.name {
	case fx.tenant:
		s.name = "tenant"
	case fx.getStateName():
		s.name = "state"
	}
	return s
}

func (s requestID) String() string {
	return strings.Join(strings.Fields(fmt.Sprintln(s.verb, s.resource, s.name, s.occurrence)), " ")
}

func (s requestID) isWrite() bool { return s.verb != "GET" }

// isAuxiliary reports whether the request asks for the user's name or creates an Event, which a run can do without.
func (s requestID) isAuxiliary() bool {
	return s.resource == "events" || s.resource == "authentication.k8s.io"
}

// isSameOrRetryOf reports whether s is the other request or a later occurrence of it.
func (s requestID) isSameOrRetryOf(other requestID) bool {
	return s.verb == other.verb && s.resource == other.resource && s.name == other.name &&
		s.occurrence >= other.occurrence
}
