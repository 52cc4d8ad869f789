// Package reconcile plans and applies changes for one tenant or for a fleet. All tenants are planned before the first
// write, and complete each stage before any starts the next, so that what they share is read once per stage.
package reconcile

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/observe"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/pipeline"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/verify"
)

// Reconciler has no mutable state, so its methods can be called repeatedly and concurrently.
type Reconciler struct {
	Planner Planner
	// GetCluster returns the client of a kubeconfig context.
	GetCluster func(contextName string) (Cluster, error)
	// NewVersionReader returns a reader whose results are newer than the call. Tenants that share it share their reads.
	NewVersionReader func() VersionReader
	// Checker runs the health checks before a change. It may be nil if no tenant has any.
	Checker verify.Checker
	// Parallelism is the number of tenants that are processed concurrently.
	Parallelism int
	// ReportProgress is called, from one goroutine at a time, whenever a tenant completes a named stage.
	ReportProgress func(stage string, doneCount, totalCount int)
}

// VersionReader returns the current version of some of a tenant's sources. *observe.Loader implements it.
type VersionReader interface {
	ReadVersionIDs(ctx context.Context, tenant config.Tenant, refs []source.Ref) ([]string, error)
}

// Cluster performs conditional writes. *cluster.Client implements it.
type Cluster interface {
	GetUserName(ctx context.Context) (string, error)
	GetNamespaceUID(ctx context.Context, name string) (string, error)
	CreateNamespace(ctx context.Context, name string, dryRun bool) (string, error)
	WriteSecret(
		ctx context.Context,
		namespace string,
		write secret.Write,
		existing *secret.Observed,
		value payload.Payload,
		dryRun bool,
	) error
	DeleteSecret(ctx context.Context, namespace, name string, precondition secret.Precondition, dryRun bool) error
	WriteState(ctx context.Context, namespace string, object *corev1.Secret, dryRun bool) (secret.Precondition, error)
}

// Request says what to reconcile.
type Request struct {
	// Tenants is asked again when a delivery has updated local files.
	Tenants   config.TenantSelector
	Operation operation.Operation
	// Deliveries are asked for the app list in this order.
	Deliveries []delivery.Delivery
	// TenantOptions has what differs between tenants, by name.
	TenantOptions map[string]TenantOptions
	// Review may be nil. If it is set, the run writes nothing unless every tenant can be planned.
	Review pipeline.Review
	// ValidateTenants may be nil. It can reject the whole run before any tenant is read, if that follows the sources.
	ValidateTenants func([]config.Tenant) error
}

// TenantOptions are one tenant's part of a Request.
type TenantOptions struct {
	// SavedVersions, SavedRevision and Revisions complete the Operation's selectors.
	SavedVersions []string
	SavedRevision int
	Revisions     []int
	OnlyShared    bool
	Conclusion    state.Conclusion
	Notified      state.Notified
	// Reason replaces the Operation's, unless it is empty.
	Reason string
	// KnownValues are those of Attempt.Overwritten.
	KnownValues map[string]payload.Payload

	// failingChecks becomes Operation.FailingChecks.
	failingChecks map[string][]string
}

// Attempt is one plan for a tenant, and the result of applying it.
type Attempt struct {
	// Plan has only its Subject and Warnings if planning failed.
	Plan   plan.Plan
	Events []plan.Event
	Err    error
	// IsRejected reports that Err is nothing but an invalid document or a guard, which no retry resolves.
	IsRejected bool
	// Overwritten has the values that a monitored change replaced in place, by hash, so that its rollback needs no
	// source.
	Overwritten map[string]payload.Payload
}

// Result is a tenant's attempts in order. The last one's error is the tenant's.
type Result struct {
	Tenant   string
	Attempts []Attempt
}

// GetLastAttempt returns the attempt that determines the tenant's outcome.
func (r Result) GetLastAttempt() Attempt { return r.Attempts[len(r.Attempts)-1] }

// New returns a Reconciler over the real sources and clusters of observer.
func New(
	observer *observe.Observer,
	checker verify.Checker,
	parallelism int,
	reportProgress func(stage string, doneCount, totalCount int),
) *Reconciler {
	return &Reconciler{
		Planner:          pipelinePlanner{observer},
		GetCluster:       func(contextName string) (Cluster, error) { return observer.Clusters.GetClient(contextName) },
		NewVersionReader: func() VersionReader { return observer.NewLoader() },
		Checker:          checker,
		Parallelism:      parallelism, ReportProgress: reportProgress,
	}
}
