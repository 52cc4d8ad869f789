package plan

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// Delivery is the part of a plan that one delivery contributes: what it carries now, and what it would change.
type Delivery struct {
	Name string `json:"name"`
	// Deploys reports that applying Changes hands the hashes to the cluster's deployment system.
	// It is false for a delivery that is only read, or that edits local files.
	Deploys bool `json:"deploys,omitzero"`
	// Branch is set if the changes go to a branch for review, and are deployed only when that is merged.
	Branch string `json:"branch,omitempty"`
	// Changes are applied after the Secrets are written, and Removals before orphans are deleted.
	Changes  []DeliveryChange `json:"changes,omitempty"`
	Removals []DeliveryChange `json:"removals,omitempty"`

	// Delivered has each app's injection before the changes. It is set only where a saved plan needs it.
	Delivered map[string]naming.Injection `json:"delivered,omitempty"`
	// Rollouts says whether an app's pod template changes, for the apps of which the delivery can tell.
	Rollouts map[string]bool `json:"rollouts,omitempty"`
	// FirstDeliveries are the apps whose Secret the delivery is about to refer to for the first time.
	FirstDeliveries map[string]bool `json:"firstDeliveries,omitempty"`
	// RejectedApps maps each app that the delivery omits, so that it does not block the others, to the cause.
	RejectedApps map[string]error `json:"-"`
	// Publication is set if Changes has entries.
	Publication *Publication `json:"-"`
	// IdentifiesCluster reports that the delivery has itself verified that it belongs to this cluster.
	IdentifiesCluster bool `json:"identifiesCluster,omitzero"`
	// NewServer is the address of Argo CD's cluster, if it is to be recorded.
	NewServer string `json:"newServer,omitempty"`
	// ResourceKeys identify what the delivery writes. Two tenants of one run must not share a key.
	ResourceKeys []string `json:"resourceKeys,omitempty"`
	Warnings     []string `json:"warnings,omitempty"`
}

// Publication is what changes of entries are applied to.
type Publication struct {
	// Stored is the published ConfigMap as it was read, or nil if there was none.
	Stored *corev1.ConfigMap
	// NamespaceUID is empty if the tenant's namespace did not exist.
	NamespaceUID string
	// JobPins are those of the entries to publish, by app.
	JobPins map[string]naming.JobPins
}

// DeliveryChange is one step of a delivery, for one app. The fields after Files are for display.
type DeliveryChange struct {
	ID        ChangeID         `json:"id"`
	Action    string           `json:"action"`
	Injection naming.Injection `json:"injection,omitzero"`
	// Removed is the injection that an edit or a removal replaces.
	Removed naming.Injection `json:"-"`
	// Projection is set for an entry to publish.
	Projection naming.Projection `json:"projection,omitzero"`

	Files []FileEdit `json:"files,omitempty"`
	Note  string     `json:"note,omitempty"`
	// KeepsBuild reports that Files change without a change of the built manifests.
	KeepsBuild bool `json:"keepsBuild,omitzero"`
	// Applications are the Argo CD Applications that render the app.
	Applications []string `json:"applications,omitempty"`
	ManualSync   bool     `json:"manualSync,omitzero"`
}

// The actions of a KindEntry change. EntryRefresh completes what an earlier run published.
// EntryRebind has no app, and assigns the whole ConfigMap to the tenant's new namespace.
const (
	EntryPublish = "publish"
	EntryRefresh = "refresh"
	EntryRemove  = "remove"
	EntryRebind  = "rebind"
)

// FileEdit has the changed lines of a file. Path is relative to the root of its repository.
type FileEdit struct {
	Path  string `json:"path"`
	Lines []Line `json:"lines"`

	AbsolutePath string `json:"-"`
	// Before is empty for a file to create, and After for a file to delete. Users' files can contain secret values.
	Before, After sensitive.Bytes `json:"-"`
}

// Line is an added or a removed line. It contains only injected text.
type Line struct {
	Number int    `json:"number"`
	Added  bool   `json:"added"`
	Text   string `json:"text"`
}

// HasChanges reports whether applying the delivery writes anything. An edit without files only carries a note.
func (d Delivery) HasChanges() bool {
	for _, change := range d.Changes {
		if change.ID.Kind != KindEdit || len(change.Files) > 0 {
			return true
		}
	}
	return false
}

// isDeployed reports whether one of deliveries hands the hashes to the cluster's deployment system.
func isDeployed(deliveries []Delivery) bool {
	return slices.ContainsFunc(deliveries, func(delivery Delivery) bool { return delivery.Deploys })
}
