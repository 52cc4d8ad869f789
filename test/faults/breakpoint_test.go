package faults

import (
	"net/http"
	"sync"
)

// breakpoint is a point between two phases of a run. It blocks every request of the next phase, so that what the run
// has read and written by then does not depend on the order of concurrent requests.
type breakpoint struct {
	name   string
	blocks func(requestID) bool
	// blocksResponse forwards a matching request and blocks its response instead.
	blocksResponse bool
	// prerequisite selects a concurrent request that must have completed first.
	prerequisite func(requestID) bool
}

func matchResource(verb, resource string) func(requestID) bool {
	return func(s requestID) bool { return s.verb == verb && s.resource == resource }
}

func matchRequest(expected requestID) func(requestID) bool {
	return func(s requestID) bool { return s == expected }
}

func beforeSourceRead() breakpoint {
	return breakpoint{
		name:         "before source read",
		blocks:       matchRequest(newSourceReadID(1)),
		prerequisite: matchResource(http.MethodGet, "secrets"),
	}
}

func beforeClusterRead() breakpoint {
	return breakpoint{
		name:         "before cluster read",
		blocks:       func(s requestID) bool { return s.resource != "source" },
		prerequisite: matchRequest(newSourceReadID(1)),
	}
}

func beforeWrites() breakpoint { return breakpoint{name: "before writes", blocks: requestID.isWrite} }

func afterWrites() breakpoint {
	return breakpoint{name: "after writes", blocks: matchRequest(newSourceReadID(2))}
}

// afterVersionCheck is the run's last read of the source before it publishes, pushes or, in a prune, deletes.
func afterVersionCheck() breakpoint {
	return breakpoint{name: "after version check", blocks: matchRequest(newSourceReadID(2)), blocksResponse: true}
}

func afterPublish() breakpoint {
	return breakpoint{name: "after publish", blocks: matchResource(http.MethodGet, "applications")}
}

func beforeRefresh() breakpoint {
	return breakpoint{name: "before refresh", blocks: matchResource(http.MethodPatch, "applications")}
}

func afterRefresh() breakpoint {
	return breakpoint{
		name:   "after refresh",
		blocks: matchRequest(requestID{verb: http.MethodPut, resource: "configmaps", name: "tenant", occurrence: 2}),
	}
}

func beforeReferenceScan() breakpoint {
	return breakpoint{name: "before reference scan", blocks: matchResource(http.MethodGet, "pods")}
}

func beforeDelete() breakpoint {
	return breakpoint{name: "before delete", blocks: matchResource(http.MethodDelete, "secrets")}
}

// noBreakpoint lets a run complete.
func noBreakpoint() breakpoint {
	return breakpoint{name: "no breakpoint", blocks: func(requestID) bool { return false }}
}

// pausedRun is a run that is blocked at a breakpoint, or has exited without reaching it.
type pausedRun struct {
	process  *process
	isPaused bool
	release  chan struct{}
}

// runToBreakpoint starts a command, and returns when it has reached the breakpoint or exited.
func (fx *tenantFixture) runToBreakpoint(at breakpoint, command []string) pausedRun {
	reached, served, release := make(chan struct{}), make(chan struct{}), make(chan struct{})
	markReached, markServed := sync.OnceFunc(func() { close(reached) }), sync.OnceFunc(func() { close(served) })
	if at.prerequisite == nil {
		markServed()
	}
	p := fx.startProcess(
		invocation{
			command: append([]string{command[0], "--request-timeout=10m"}, command[1:]...),
			intercept: func(r request) {
				block := func() {
					markReached()
					r.process.waitForEvent(release)
				}
				switch {
				case at.blocks(r.id) && at.blocksResponse:
					r.ForwardWithCallback(block)
				case at.blocks(r.id):
					block()
					r.forward()
				case at.prerequisite != nil && at.prerequisite(r.id):
					r.ForwardWithCallback(markServed)
				default:
					r.forward()
				}
			},
		},
	)
	return pausedRun{process: p, isPaused: p.waitForEvent(reached) && p.waitForEvent(served), release: release}
}

// waitForEvent reports whether event was closed before the process exited.
func (p *process) waitForEvent(event <-chan struct{}) bool {
	select {
	case <-event:
		return true
	case <-p.exited:
		return false
	}
}

// resume releases the breakpoint and waits for the run to exit.
func (r pausedRun) resume() runResult {
	close(r.release)
	return r.process.wait()
}
