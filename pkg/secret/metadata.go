// Package secret defines the stored format of an app's Secret, and converts it to and from API objects.
// It is pure. Every later release must be able to read what it writes.
package secret

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The labels of managed objects. Manager is also the field manager of every write.
const (
	ManagedByLabel = "app.kubernetes.io/managed-by"
	Manager        = "tiersecret"
	TenantLabel    = "tiersecret/tenant"
	AppLabel       = "tiersecret/app"
)

const (
	hashAnnotation    = "tiersecret/hash"
	versionAnnotation = "tiersecret/source-version"
	historyAnnotation = "tiersecret/history"
	// basisAnnotation is a Basis, as NAMESPACE/REVISION.
	basisAnnotation = "tiersecret/basis"
	// projectionAnnotation is a naming.Projection as JSON. It is absent for the zero value.
	projectionAnnotation = "tiersecret/projection"
)

// CustomMetadata is the labels and annotations that the config adds to an app's Secret.
type CustomMetadata struct {
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// isSetIn reports whether metadata has every label and annotation of m, with the same value.
func (m CustomMetadata) isSetIn(metadata *metav1.ObjectMeta) bool {
	return containsEntries(metadata.Labels, m.Labels) && containsEntries(metadata.Annotations, m.Annotations)
}

func (m CustomMetadata) isEmpty() bool { return len(m.Labels)+len(m.Annotations) == 0 }

func containsEntries(actual, expected map[string]string) bool {
	for key, expectedValue := range expected {
		if value, isSet := actual[key]; !isSet || value != expectedValue {
			return false
		}
	}
	return true
}

// Precondition identifies the version of an object that a write or a deletion requires.
// The zero value requires that the object does not exist.
type Precondition struct {
	UID             string `json:"uid,omitempty"`
	ResourceVersion string `json:"resourceVersion,omitempty"`
}

// NewPrecondition returns the precondition that matches the object as it was read.
func NewPrecondition(metadata *metav1.ObjectMeta) Precondition {
	return Precondition{UID: string(metadata.UID), ResourceVersion: metadata.ResourceVersion}
}

// FormatSelector returns the label selector of a tenant's Secrets. tenant must have passed naming.ValidateName.
func FormatSelector(tenant string) string {
	return ManagedByLabel + "=" + Manager + "," + TenantLabel + "=" + tenant
}

// SetLabels marks an object as managed, and as belonging to the tenant's app.
func SetLabels(metadata *metav1.ObjectMeta, tenant, app string) {
	metav1.SetMetaDataLabel(metadata, ManagedByLabel, Manager)
	metav1.SetMetaDataLabel(metadata, TenantLabel, tenant)
	metav1.SetMetaDataLabel(metadata, AppLabel, app)
}
