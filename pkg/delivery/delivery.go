// Package delivery defines how hashes reach pod templates. Its subpackages git and argocd are the implementations,
// and no code outside them depends on which one a tenant uses.
//
// A delivery keeps no state about a tenant: Read returns an Observation, the Observation makes a plan, and that plan is
// all that Apply gets.
package delivery

import (
	"context"
	"errors"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
)

// ErrConflict is wrapped by the error of a delivery whose destination changed during the run. Planning again resolves it.
var ErrConflict = errors.New("the delivery's destination changed")

// Delivery is one way of delivering hashes. It has no mutable state, so it can serve concurrent runs.
type Delivery interface {
	// Open starts a pass over the tenants. An error rejects the whole pass; Session.Read returns those of single
	// tenants.
	Open(ctx context.Context, tenants []config.Tenant, op operation.Operation) (Session, error)
}

// Session holds the connections and the checkouts that the tenants of one pass share. It is safe for concurrent use.
type Session interface {
	// HasUpdatedFiles reports that Open changed local files, so that the tenants' configuration must be read again.
	HasUpdatedFiles() bool
	// Read reads the tenant's side of the delivery. It returns nil if the tenant does not use the delivery.
	Read(ctx context.Context, tenant config.Tenant) (Observation, error)
	// Apply delivers the jobs' changes as one batch, and returns each job's error at its index.
	Apply(ctx context.Context, jobs []Job) []error

	// ListReferences returns a description of the user of each of the Secrets that the delivery refers to, or may still
	// deploy, now that the job has got as far as its log says.
	ListReferences(ctx context.Context, job Job, secretNames []string) (map[string]string, error)
	// ListDeployedReferences is ListReferences for what is deployed but differs from the local files. It may contact a
	// remote. It returns an error if the local files are outdated, which rules out deleting anything.
	ListDeployedReferences(ctx context.Context, job Job, orphans []plan.Orphan) (map[string]string, error)
	// ApplyRemovals applies job.Plan.Removals. Afterwards, the delivery no longer refers to the removed apps' Secrets.
	ApplyRemovals(ctx context.Context, job Job) error
	Close()
}

// Observation is one tenant's side of a delivery. It is immutable, though it parses files only on demand.
// A method that takes specs uses their names, and needs their Secret and hash only where it says so.
type Observation interface {
	GetTraits() Traits
	// ListApps returns the apps that the delivery knows, and where they are listed. origin is empty if it has no list.
	ListApps(ctx context.Context) (apps []string, origin string, err error)
	// ReadDelivered returns what the delivery carries, at least for the apps of specs.
	ReadDelivered(ctx context.Context, specs []naming.InjectionSpec) (snapshot.Delivery, error)
	// FindCarried returns those of the queries for which there is evidence.
	FindCarried(
		ctx context.Context, specs []naming.InjectionSpec, queries []snapshot.PastDelivery,
	) ([]snapshot.PastDelivery, error)
	// ListWorkloads returns the names of the workloads in each app's manifests, if the delivery can read them.
	ListWorkloads(specs []naming.InjectionSpec) map[string][]string
	// ListOptedOut returns the apps whose workloads all opt out, and do not reference the app's Secret.
	ListOptedOut(specs []naming.InjectionSpec) []string
	// Plan returns the changes that make the delivery carry the request's injections.
	Plan(ctx context.Context, request Request) (plan.Delivery, error)
	// GetStatus compares what the delivery carries with each spec's Secret and hash.
	// previous has the results of the delivery before it, at the same indexes.
	GetStatus(specs []naming.InjectionSpec, previous []status.Delivery) []status.Delivery
	// FindApplication returns the name of an Argo CD Application that deploys app, or "" if the delivery knows none.
	FindApplication(ctx context.Context, app string) string
}

// Traits are a delivery's part of the fields of snapshot.Snapshot with the same names.
type Traits struct{ IsRevertible, EditsManifests bool }

// Request is the desired state of one tenant's delivery.
type Request struct {
	Operation operation.Operation
	// Specs and NewProjections are those of plan.Draft.
	Specs, NewProjections []naming.InjectionSpec
	// Apps are all of the tenant's apps, sorted.
	Apps []string
	// Recorded is the tenant's state, or zero.
	Recorded state.State
}

// Job is one tenant's part of a batch.
type Job struct {
	Tenant  config.Tenant
	Subject plan.Subject
	// Revision is the tenant's latest, which the job delivers.
	Revision state.Revision
	// Plan was made by an Observation of the Session that gets the job.
	Plan plan.Delivery
	// BlockedApps must not be delivered, because their Secrets do not hold their values.
	BlockedApps map[string]bool
	Log         *plan.Log
}
