// Package delivery defines how hashes reach pod templates. Its subpackages git and argocd are the implementations,
// and no code outside them depends on which one a tenant uses.
package delivery

import (
	"context"
	"errors"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
)

// ErrConflict is wrapped by the error of a delivery whose target changed during the run. Planning again resolves it.
var ErrConflict = errors.New("the delivery's target changed")

// Delivery is one way of delivering hashes. It has no mutable state, so it can serve concurrent runs.
type Delivery interface {
	// Open starts a pass over the tenants. An error rejects the whole pass; Session.Observe returns those of single tenants.
	Open(ctx context.Context, tenants []config.Tenant, policy plan.Policy) (Session, error)
}

// Session holds what the tenants of one pass share. It is safe for concurrent use.
type Session interface {
	// HasUpdatedFiles reports that Open changed local files, so that the tenants' configuration must be read again.
	HasUpdatedFiles() bool
	// Observe reads the tenant's side of the delivery. It returns nil if the tenant does not use the delivery.
	Observe(ctx context.Context, tenant config.Tenant) (Target, error)
	// Apply delivers the jobs' changes as one batch, and returns each job's error at its index.
	Apply(ctx context.Context, jobs []Job) []error
	Close()
}

// Target is one tenant's side of a delivery. Its methods must not be called concurrently.
type Target interface {
	// ListApps returns the apps that the delivery knows, and a description of where they are listed. The description is empty if it has no list.
	ListApps(ctx context.Context) (apps []string, origin string, err error)
	// Plan returns the changes that make the delivery carry the request's injections. A later call replaces the result.
	Plan(ctx context.Context, request Request) (plan.Delivery, error)
	// GetStatus compares what the delivery carried at the last Plan with injection. previous is the result of the delivery before it.
	GetStatus(app string, injection naming.Injection, previous status.Delivery) status.Delivery
	// FindApplication returns the name of an Argo CD Application that deploys app, or "" if the delivery knows none.
	FindApplication(ctx context.Context, app string) string
	// FindReverts returns the candidates' apps for which someone replaced the latest hash with an earlier one.
	FindReverts(ctx context.Context, candidates []plan.RevertCandidate) ([]string, error)
	// ListReferences returns, for each of the Secrets that the delivery refers to or may still deploy, a description of the user.
	ListReferences(ctx context.Context, secretNames []string) (map[string]string, error)
	// ValidateCurrent returns an error if what the target has read may be outdated, which rules out deleting anything.
	ValidateCurrent(ctx context.Context) error
	// ListDeployedReferences is ListReferences for what is deployed but differs from what the target has read. It may contact a remote.
	ListDeployedReferences(ctx context.Context, orphans []plan.Orphan) (map[string]string, error)
	// ApplyRemovals applies job.Plan.Removals. After it succeeds, the delivery no longer refers to the removed apps' Secrets.
	ApplyRemovals(ctx context.Context, job Job) error
}

// OptOutLister is implemented by a Target that can read the apps' manifests.
type OptOutLister interface {
	// ListOptedOut returns the apps of specs whose workloads all opt out and do not reference the app's Secret.
	ListOptedOut(specs []naming.InjectionSpec) []string
}

// ConflictChecker is implemented by a Target that can read the apps' manifests.
type ConflictChecker interface {
	// CheckConflicts rejects the specs whose format or files are certain to conflict with the app's own variables or mounts.
	CheckConflicts(specs []naming.InjectionSpec) error
}

// AppRejecter is implemented by a Target whose Plan can omit single apps, so that they do not block the others.
type AppRejecter interface {
	// ListRejectedApps maps each app that the last Plan omitted to the cause.
	ListRejectedApps() map[string]error
}

// Request is the desired state of a Target.
type Request struct {
	// Specs has an element for each selected app, sorted by app.
	Specs []naming.InjectionSpec
	// Apps are all of the tenant's apps, sorted.
	Apps []string
	// Recorded is the tenant's recorded configuration, or zero.
	Recorded state.Config
	// ReadDelivered asks a delivery that the run does not update to report what it carries. It is otherwise not read.
	ReadDelivered bool
}

// Job is one tenant's part of a batch.
type Job struct {
	// Target was returned by the Session that applies the job.
	Target  Target
	Subject plan.Subject
	Plan    plan.Delivery
	// BlockedApps must not be delivered, because their Secrets do not hold their values.
	BlockedApps map[string]bool
	Log         *plan.Log
}
