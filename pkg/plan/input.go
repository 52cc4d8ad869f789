package plan

import (
	"slices"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

// Input is everything that a plan is computed from. It contains secret values.
type Input struct {
	Subject Subject
	Policy  Policy
	Now     time.Time
	Desired Desired

	Secrets Inventory
	// OmitsSuperseded reports that Secrets lacks those that are labelled with one of State.SupersededHashes.
	OmitsSuperseded bool
	State           state.Observed
	Deliveries      []Delivery
	// Workloads are read only if NeedsWorkloads returns true, and References only for ListReferenceQueries.
	Workloads  []workloadstate.Object
	References References

	// FailingApps are read only if NeedsFailingApps returns true.
	FailingApps []string

	// KeepState is set for a preview whose configuration conflicts with the recorded one, which no run would record.
	KeepState bool
	Warnings  []string
}

// Desired is what a tenant should have under the policy's goal.
type Desired struct {
	Config state.Config
	// TiersFromFlags and ImmutableIsDefault say where parts of Config came from.
	TiersFromFlags     bool
	ImmutableIsDefault bool
	KeepRevisions      int
	SecretMetadata     secret.CustomMetadata

	// Tiers are the sources that exist, lowest first, at the versions that Values were computed from.
	Tiers            []Tier
	ExpectedVersions []string
	// SelectedVersions has the version of each configured tier before holds.
	SelectedVersions []string
	// SharedVersions are those that a tenant with waves stays on, or nil to keep the recorded ones.
	// RecordsSharedVersions makes a difference in them a change of its own.
	SharedVersions        state.SourceVersions
	RecordsSharedVersions bool
	// Apps are all of the tenant's apps, sorted.
	Apps []string
	// Values has the apps that the goal assigns a value; the zero Value means no config.
	// The bytes may be absent if a Secret already holds the hash.
	Values map[string]document.Value
	// SecretNames fixes the name of an app's Secret, where a revision or a delivery already refers to it.
	SecretNames map[string]string
	// AdditionalTargets are Secrets that live workloads need besides their app's current one.
	AdditionalTargets []Target

	Holds state.Holds
	// Cause, RollbackFrom and RollbackTo describe the revision, if the plan adds one.
	Cause                    state.Cause
	RollbackFrom, RollbackTo int
}

// Tier is one source at one version.
type Tier struct {
	state.SourceVersion
	// URL is the source as it was configured.
	URL string
	// CreatedAt is zero if it is unknown.
	CreatedAt time.Time
	IsEmpty   bool
	// NamedApps are the names that the document's _perApp blocks use.
	NamedApps []string
}

// Target is a Secret that an app should have. Injection is zero for an app with no config.
type Target struct {
	App       string
	Injection naming.Injection
	Value     document.Value
	// IsAdditional marks an element of Desired.AdditionalTargets, which must not become the app's current Secret.
	IsAdditional bool
}

// ListSourceVersions returns the versions to record in a revision.
func (d Desired) ListSourceVersions() state.SourceVersions {
	versions := make(state.SourceVersions, len(d.Tiers))
	for index, tier := range d.Tiers {
		versions[index] = tier.SourceVersion
	}
	return versions
}

// listVersionIDs returns the versions to record on a Secret.
func (d Desired) listVersionIDs() []string {
	ids := make([]string, len(d.Tiers))
	for index, tier := range d.Tiers {
		if ids[index] = tier.Version; !tier.Source.IsVersioned() {
			ids[index] = tier.Source.URL
		}
	}
	return ids
}

// HasApp reports whether the app is in Apps.
func (d Desired) HasApp(app string) bool {
	_, found := slices.BinarySearch(d.Apps, app)
	return found
}

// ListFormerSchemes returns the naming schemes that the tenant has used, other than the configured one.
func (in *Input) ListFormerSchemes() []naming.Scheme {
	schemes := in.State.ListFormerSchemes(in.Desired.Config.Names)
	for _, config := range in.Secrets.format1Configs {
		for _, scheme := range []naming.Scheme{config.Names, config.FormerNames} {
			if scheme != in.Desired.Config.Names && scheme != (naming.Scheme{}) && !slices.Contains(schemes, scheme) {
				schemes = append(schemes, scheme)
			}
		}
	}
	return schemes
}

// isNewTenant reports whether the cluster has neither a state nor a Secret of the tenant.
func (in *Input) isNewTenant() bool { return !in.State.IsValid && in.Secrets.IsEmpty() }

// ListKnownApps returns the apps that --only may name: the current ones, and those that still have a Secret or a delivery.
func (in *Input) ListKnownApps() []string {
	apps := slices.Concat(in.Desired.Apps, in.Secrets.ListApps())
	for _, delivery := range in.Deliveries {
		for app := range delivery.Delivered {
			apps = append(apps, app)
		}
	}
	slices.Sort(apps)
	return slices.Compact(apps)
}

// AddWarning appends a warning unless the input already has it.
func (in *Input) AddWarning(text string) {
	if !slices.Contains(in.Warnings, text) {
		in.Warnings = append(in.Warnings, text)
	}
}
