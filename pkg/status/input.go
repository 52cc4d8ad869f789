package status

import (
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

// Input is the observed state of one tenant.
type Input struct {
	Tenant string
	Names  naming.Scheme
	Now    time.Time
	// SourceInvalid means that the source failed validation, so AppInput.SecretState is ignored.
	SourceInvalid bool
	Apps          []AppInput
	// Objects are the workloads and pods of the tenant's namespace.
	Objects []workloadstate.Object
	// WorkloadsListFailed and PodsListFailed make the conditions that depend on those lists unknown.
	WorkloadsListFailed, PodsListFailed bool
	// ForbiddenKinds are the custom workload kinds that RBAC does not allow listing.
	ForbiddenKinds []string
	// FormatCommand returns the command line that runs the named tiersecret command for this tenant.
	FormatCommand func(name string) string
	// KubectlFlags select the tenant's context and namespace.
	KubectlFlags string
}

// AppInput is the observed state of one app.
type AppInput struct {
	Name string
	// Injection is what the delivery, the workloads and the pods must carry. It is zero for an app without config.
	Injection naming.Injection
	// Secret is the app's current Secret, or nil if it has none.
	Secret      *secret.Observed
	SecretState SecretState
	Delivery    Delivery
	// Application is zero if the app's Argo CD Application was not read.
	Application Application
	// IsRedelivering means that another run has changed Injection during a wait, and may not have delivered it yet.
	IsRedelivering bool
	// HoldDescription is non-empty while a rollback holds the app at an earlier value.
	HoldDescription string
	// CanRollBack means that the app's value is that of a recent change, which rollback would take back.
	CanRollBack bool
}

// SecretState is the result of comparing an app's Secret with its desired value.
type SecretState int

const (
	// SecretCurrent means that the Secret holds the desired value, or that the app needs no Secret.
	SecretCurrent SecretState = iota
	// SecretMissing means that the app has no managed Secret.
	SecretMissing
	// SecretOutdated means that the source has a different value.
	SecretOutdated
	// SecretModified means that another client changed the Secret's data.
	SecretModified
	// SecretTerminating means that the Secret has a deletionTimestamp.
	SecretTerminating
)

// Delivery is the state of the app's manifests in Git, or of its published entry.
type Delivery struct {
	Mode DeliveryMode
	// Current means that the delivery carries AppInput.Injection.
	Current bool
	// NotInjected means that the manifests have no injection, which is normal if render delivers the hash.
	NotInjected bool
	// NoWorkload means that the manifests have no workload to inject.
	NoWorkload bool
	// OptedOut means that all workloads in the manifests have opted out of the injection, or are Jobs, which need not
	// exist.
	OptedOut bool
	// Pending means that Argo CD has not yet been asked to deploy the published entry.
	Pending bool
}

// Application is the state of the Argo CD Application that deploys an app.
type Application struct {
	Name string
	// IsManual means that it has no automated sync policy.
	IsManual bool
	// Blocker is a predicate for the subject "Application NAME" that says why Argo CD will not sync it by itself, other
	// than a manual sync policy, or "".
	Blocker string
	// Failure is a sanitized predicate such as "failed to sync: ...", or "".
	Failure string
	// MayRecover means that Argo CD retries what failed, or has yet to notice the delivery.
	MayRecover bool
	// IsSyncingRejectedValue means that a rollback waits behind a sync that could not be terminated.
	IsSyncingRejectedValue bool
}

// DeliveryMode is how a hash reaches the workloads.
type DeliveryMode int

// The delivery modes. DeliveryModeUnknown is a delivery that status cannot observe, such as render.
const (
	DeliveryModeUnknown DeliveryMode = iota
	DeliveryModeGit
	DeliveryModePlugin
)
