// Package pipeline connects reading to deciding for one tenant: observe, resolve, check, plan.
// It writes nothing.
package pipeline

import (
	"context"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/observe"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
)

// maxExtensions bounds the requests of one decision. Only a decision that ignores their results could reach it.
const maxExtensions = 200

// Run is one tenant's Snapshot, which grows as decisions ask for more. It is not safe for concurrent use.
type Run struct {
	Snapshot   *snapshot.Snapshot
	Connection *observe.Connection
	// plans are the deliveries' plans, once they are made.
	plans []plan.Delivery
}

// Start reads the tenant. After an error, the Run's Snapshot has what was read.
func Start(ctx context.Context, observer *observe.Observer, request observe.Request) (*Run, error) {
	s, connection, err := observer.Observe(ctx, request)
	return &Run{Snapshot: s, Connection: connection}, err
}

// Evaluate calls a pure decision until the Snapshot has everything that it reads, and returns that last result.
func Evaluate[T any](ctx context.Context, run *Run, decide func(*snapshot.Reader) (T, error)) (T, error) {
	var zero T
	for range maxExtensions {
		result, request, err := snapshot.Evaluate(run.Snapshot, decide)
		if request == nil {
			return result, err
		}
		if run.Snapshot, err = run.Connection.Extend(ctx, run.Snapshot, *request, run.plans); err != nil {
			return zero, err
		}
	}
	return zero, usererror.New("internal error: a decision about %s made more than %d requests", run.Snapshot.Tenant.Name, maxExtensions).
		Hint("this is a bug in tiersecret; please report it with this message")
}
