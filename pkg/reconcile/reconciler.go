// Package reconcile plans and applies changes for one tenant or for a fleet. All tenants are planned before the first
// write, and complete each stage before any starts the next, so that what they share is read once per stage.
package reconcile

import (
	"context"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/desired"
	"github.com/tiersecret/kubectl-tiersecret/pkg/observe"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// Reconciler has no mutable state, so its methods can be called repeatedly and concurrently.
type Reconciler struct {
	Observer Observer
	// GetCluster returns the client of a kubeconfig context.
	GetCluster func(contextName string) (Cluster, error)
	// NewVersionReader returns a reader whose results are newer than the call. Tenants that share it share their reads.
	NewVersionReader func() VersionReader
	// Parallelism is the number of tenants that are processed concurrently.
	Parallelism int
	// ReportProgress is called, from one goroutine at a time, whenever a tenant completes a named stage.
	ReportProgress func(stage string, doneCount, totalCount int)
}

// Observer reads what plans and deletions depend on. *observe.Observer implements it.
type Observer interface {
	NewLoader() *desired.Loader
	Observe(ctx context.Context, request observe.Request) (*observe.Snapshot, error)
	ListReferences(ctx context.Context, tenant config.Tenant, bindings []observe.Binding, secretNames []string, warn func(string)) (plan.References, error)
}

// VersionReader returns the current version of each of a tenant's tiers. *desired.Loader implements it.
type VersionReader interface {
	ReadVersionIDs(ctx context.Context, tenant config.Tenant) ([]string, error)
}

// Cluster performs conditional writes. *cluster.Client implements it.
type Cluster interface {
	GetNamespaceUID(ctx context.Context, name string) (string, error)
	CreateNamespace(ctx context.Context, name string, dryRun bool) (string, error)
	WriteSecret(ctx context.Context, namespace string, write secret.Write, existing *secret.Observed, value payload.Payload, dryRun bool) error
	DeleteSecret(ctx context.Context, namespace, name string, precondition secret.Precondition, dryRun bool) error
	WriteState(ctx context.Context, namespace, tenant string, next state.State, precondition secret.Precondition, dryRun bool) (secret.Precondition, error)
}

// Request says what to reconcile.
type Request struct {
	// SelectTenants returns the tenants, sorted by name. It is called again when a delivery has updated local files.
	SelectTenants func() ([]config.Tenant, error)
	Policy        plan.Policy
	// Deliveries are asked for the app list in this order.
	Deliveries []delivery.Delivery
	// ServerDryRun makes a dry run send its writes of Secrets to the API server, which validates and discards them.
	ServerDryRun bool
	// MaxRollouts rejects a run in which more apps would roll out. It is nil for no limit.
	MaxRollouts *int
	Versions    observe.VersionSelection
	// Revisions overrides Policy.ToRevision for each tenant that it lists.
	Revisions map[string]int
	// Review may reject or restrict each computed plan. If it is set, the run writes nothing unless every tenant can be planned.
	Review func(*plan.Input, *plan.Plan) error
}

// Attempt is one plan for a tenant, and the result of applying it.
type Attempt struct {
	// Plan has only its Subject and Warnings if planning failed.
	Plan   plan.Plan
	Events []plan.Event
	Err    error
}

// Result is a tenant's attempts in order. The last one's error is the tenant's.
type Result struct {
	Tenant   string
	Attempts []Attempt
}

// GetLastAttempt returns the attempt that determines the tenant's outcome.
func (r Result) GetLastAttempt() Attempt { return r.Attempts[len(r.Attempts)-1] }

// New returns a Reconciler over the real sources and clusters of observer.
func New(observer *observe.Observer, parallelism int, reportProgress func(stage string, doneCount, totalCount int)) *Reconciler {
	return &Reconciler{
		Observer:         observer,
		GetCluster:       func(contextName string) (Cluster, error) { return observer.Clusters.GetClient(contextName) },
		NewVersionReader: func() VersionReader { return observer.NewLoader() },
		Parallelism:      parallelism, ReportProgress: reportProgress,
	}
}
