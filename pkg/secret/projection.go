package secret

import (
	"encoding/json/v2"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
)

// projectionRecord is a parsed projectionAnnotation.
type projectionRecord struct {
	projection naming.Projection
	// dataFields is the managedFields entry of a manager that owns exactly the projection's data keys.
	dataFields string
}

// getProjectionRecord treats a corrupt annotation as absent, so the Secret's hash then differs from the recorded one.
func (d *Decoder) getProjectionRecord(metadata *metav1.ObjectMeta) projectionRecord {
	return parseOnce(d.projections, metadata.Annotations[projectionAnnotation], func(text string) projectionRecord {
		var projection naming.Projection
		if text != "" && (json.Unmarshal([]byte(text), &projection) != nil || projection.Validate() != nil) {
			projection = naming.Projection{}
		}
		return projectionRecord{
			projection,
			`"f:data":{".":{},"f:` + strings.Join(projection.ListDataKeys(d.key), `":{},"f:`) + `":{}}`,
		}
	})
}

// replacePayload replaces the data and the annotation of previous in object by those of next.
func replacePayload(object *corev1.Secret, previous naming.Projection, next payload.Payload, schemeKey string) error {
	for _, key := range previous.ListDataKeys(schemeKey) {
		delete(object.Data, key)
	}
	if next.Projection.UsesEnvFrom() { // the key of a former naming scheme would become a variable
		clear(object.Data)
	}
	maps.Copy(object.Data, next.ToData(schemeKey))
	if delete(object.Annotations, projectionAnnotation); next.Projection.IsZero() {
		return nil
	}
	encoded, err := json.Marshal(next.Projection)
	object.Annotations[projectionAnnotation] = string(encoded)
	return err
}
