// Package snapshot defines what has been read about one tenant, and how a decision asks for more. It is pure.
//
// A Snapshot starts with what every decision needs. A decision reads the rest through a Reader, which collects what the
// Snapshot lacks into a Request. The decision's result is then discarded, and computed again from an extended Snapshot.
package snapshot

import (
	"slices"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/check"
	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

// Snapshot is immutable. It contains secret values.
type Snapshot struct {
	Tenant config.Tenant
	// Context is the display name of the cluster's context, and Server its address. Server is empty if no cluster was
	// read.
	Context, Server string
	Now             time.Time
	// Salt is random text for the digests of new holds.
	Salt string

	// Apps are all of the tenant's apps, sorted, and AppsFrom says where they are listed.
	Apps     []string
	AppsFrom string
	State    state.Observed
	Secrets  Inventory
	// KnownValues has values that the same run has overwritten, by hash.
	KnownValues map[string]payload.Payload
	// IsRevertible reports that people can change a delivery's hashes, as with git revert.
	IsRevertible bool
	// EditsManifests reports that a delivery parses the apps' manifests in any case.
	EditsManifests bool
	Warnings       []string

	Details Details
}

// Details are the parts of a Snapshot that are read on request. A nil field, or an absent key, has not been read.
type Details struct {
	Tiers     Tiers
	Versions  map[source.Ref]VersionResult
	Histories map[source.Ref][]source.HistoryEntry
	// ReadSecrets are the names that were read one by one. Those that exist are in Snapshot.Secrets.
	ReadSecrets map[string]bool
	Deliveries  []Delivery
	// ManifestWorkloads has the names of the workloads in each app's manifests.
	ManifestWorkloads map[string][]string
	OptedOut          map[string]bool
	// AppsWithoutPods are those whose manifests have no workload that would run their value.
	AppsWithoutPods map[string]bool
	Carried         map[PastDelivery]bool
	Listings        map[string]Listing
	References      References
	Fleet           *Fleet
	ConfigCheckout  *Checkout
	Rules           map[config.RuleFiles]LoadedRules
	FleetValues     map[check.FleetQuery]check.FleetValues
}

// Fleet has the holds and the progress of all tenants, those of the last wave first.
type Fleet struct {
	Members []FleetMember
	// Err is why a tenant's state could not be read. That tenant has the zero state.
	Err error
}

// FleetMember is one tenant of a Fleet.
type FleetMember struct {
	Tenant   string
	Holds    state.Holds
	Progress state.Progress
}

// VersionResult is an earlier version of a source, or why it could not be read.
type VersionResult struct {
	Content Content
	Err     error
}

// Delivery is what one delivery carries now.
type Delivery struct {
	Name string
	// Injections omits an app that the delivery does not know.
	Injections state.Injections
	// JobSecrets has, by app, the Secrets that its Jobs refer to. A Job that runs once keeps an earlier one.
	JobSecrets map[string][]string
}

// PastDelivery asks whether a delivery once carried an app's hash.
type PastDelivery struct {
	App, Hash string
	// Since is the earliest time at which that can have been, in seconds since the epoch.
	Since int64
	// RecordedBy names the deliveries that the state records as having carried it, separated by spaces.
	RecordedBy string
}

// CustomWorkloads stands for all workload kinds that are not built into Kubernetes or Argo Rollouts.
const CustomWorkloads = "custom workloads"

// Listing has the objects of one kind, or why they could not be listed.
type Listing struct {
	Objects     []workloadstate.Object
	Err         error
	IsForbidden bool
}

// Reference is one user of a Secret. The zero value means that there is none.
type Reference struct {
	User string
	// Retained marks a ReplicaSet or ControllerRevision without pods, to which a rollback could return.
	Retained bool
}

// References maps a Secret's name to its most relevant user.
type References map[string]Reference

// GetKeepReason returns why the Secret must not be deleted, or "" if nothing refers to it.
func (r Reference) GetKeepReason() string {
	switch {
	case r.User == "":
		return ""
	case r.Retained:
		return "retained for " + r.User
	default:
		return "used by " + r.User
	}
}

// Checkout is the state of the Git checkout that contains the config file.
type Checkout struct {
	// Root is empty if the file is not in a checkout.
	Root     string
	IsBehind bool
	// Err is why the checkout could not be compared with its remote branch.
	Err error
}

// HasApp reports whether the app is in Apps.
func (s *Snapshot) HasApp(app string) bool { return state.AppList(s.Apps).Contains(app) }

// IsNewTenant reports whether the cluster has neither a state nor a Secret of the tenant.
func (s *Snapshot) IsNewTenant() bool { return !s.State.IsValid && s.Secrets.IsEmpty() }

// ListFormerSchemes returns the naming schemes that the tenant has used, other than the configured one.
func (s *Snapshot) ListFormerSchemes() []naming.Scheme {
	schemes := s.State.ListFormerSchemes(s.Tenant.Names)
	for _, stored := range s.Secrets.ListFormat1Configs() {
		for _, scheme := range []naming.Scheme{stored.Names, stored.FormerNames} {
			if scheme != s.Tenant.Names && scheme != (naming.Scheme{}) && !slices.Contains(schemes, scheme) {
				schemes = append(schemes, scheme)
			}
		}
	}
	return schemes
}

// BuildSpecs returns a spec without a Secret or a hash for each of apps.
func (s *Snapshot) BuildSpecs(apps []string) []naming.InjectionSpec {
	spec := naming.InjectionSpec{
		Scheme:        s.Tenant.Names,
		FormerSchemes: s.ListFormerSchemes(),
		Tenant:        s.Tenant.Name,
		Namespace:     s.Tenant.Namespace,
	}
	specs := slices.Repeat([]naming.InjectionSpec{spec}, len(apps))
	for index, app := range apps {
		specs[index].App = app
	}
	return specs
}

// BuildStack returns the tiers' documents and files, with what they are validated against.
func (s *Snapshot) BuildStack(tiers Tiers, op operation.Operation) document.Stack {
	stack := document.Stack{
		Tenant:           s.Tenant.Name,
		Apps:             s.Apps,
		OtherApps:        s.Tenant.GroupedApps,
		FormerApps:       slices.Concat(s.State.FormerApps, s.Secrets.ListApps()),
		AllowUnknownApps: op.Lifts(operation.GuardUnknownApps),
		Env:              s.Tenant.Names.Env,
		Formats:          s.Tenant.Formats,
	}
	for _, tier := range tiers {
		settings := tier.Config
		if settings.MountPaths != nil {
			stack.Files = append(stack.Files, tier.ToFile())
		} else if tier.Exists() {
			stack.Tiers = append(
				stack.Tiers,
				document.Tier{Document: tier.Document, Apps: settings.Apps, Shared: settings.Shared},
			)
		}
	}
	return stack
}
