package secret

import (
	"encoding/json/v2"
	"maps"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
)

// Write describes one create or update. It contains the value's hash but not the value, so it can be part of a plan.
type Write struct {
	Name         string         `json:"name"`
	Tenant       string         `json:"tenant"`
	App          string         `json:"app"`
	Precondition Precondition   `json:"precondition,omitzero"`
	Key          string         `json:"key"`
	Hash         string         `json:"hash"`
	Immutable    bool           `json:"immutable,omitzero"`
	Metadata     CustomMetadata `json:"metadata,omitzero"`
	// ObsoleteKeys are data keys of former naming schemes, which the write removes.
	ObsoleteKeys []string `json:"obsoleteKeys,omitempty"`
	// Basis, Versions and Since are recorded with the hash. If Since is zero, only labels change.
	Basis    Basis     `json:"basis,omitzero"`
	Versions []string  `json:"versions,omitempty"`
	Since    time.Time `json:"since,omitzero"`
}

// CanRebuild reports whether value can stand in for the payload of existing. That is safe only for an immutable Secret,
// because the API server rejects the update if its data is different after all.
func (w Write) CanRebuild(existing *Observed, value payload.Payload) bool {
	return w.Immutable && existing.Immutable && !w.Since.IsZero() && !value.IsEmpty()
}

// BuildObject returns the object to send. existing is nil for a create, and needs its payload unless CanRebuild is true.
// An empty value keeps the existing data. Unmanaged keys, labels and annotations are preserved, except for
// kubectl's copy of the data.
func (w Write) BuildObject(existing *Observed, value payload.Payload) (*corev1.Secret, error) {
	object := &corev1.Secret{Name: w.Name, Type: corev1.SecretTypeOpaque}
	var history History
	var previous naming.Projection
	if existing != nil {
		object, history, previous = existing.getObject().DeepCopy(), existing.History, existing.Value.Projection
	}
	SetLabels(&object.ObjectMeta, w.Tenant, w.App)
	maps.Copy(object.Labels, w.Metadata.Labels)
	for key, text := range w.Metadata.Annotations {
		metav1.SetMetaDataAnnotation(&object.ObjectMeta, key, text)
	}
	delete(object.Annotations, corev1.LastAppliedConfigAnnotation)
	delete(object.Annotations, Format1Annotation)
	if w.Since.IsZero() {
		return object, nil
	}

	encodedHistory, err := json.Marshal(history.prepend(w.Hash, w.Since))
	if err != nil {
		return nil, err
	}
	metav1.SetMetaDataAnnotation(&object.ObjectMeta, historyAnnotation, string(encodedHistory))
	object.Annotations[hashAnnotation] = w.Hash
	object.Annotations[versionAnnotation] = strings.Join(w.Versions, ",")
	object.Annotations[basisAnnotation] = w.Basis.String()
	if object.Data == nil {
		object.Data = map[string][]byte{}
	}
	for _, key := range w.ObsoleteKeys {
		delete(object.Data, key)
	}
	if w.Immutable {
		object.Immutable = new(true)
	}
	if value.IsEmpty() {
		return object, nil
	}
	return object, replacePayload(object, previous, value, w.Key)
}
