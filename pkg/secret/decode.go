package secret

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
)

// Decoder converts API objects to Observed. It parses each distinct annotation once, because most of a tenant's
// Secrets share theirs. It is not safe for concurrent use.
type Decoder struct {
	key         string
	projections map[string]projectionRecord
	versions    map[string][]string
	histories   map[string]History
	configs     map[string]*Format1Config
	previous    *Observed
}

// NewDecoder returns a Decoder for Secrets whose naming.Scheme has the data key.
func NewDecoder(key string) *Decoder {
	return &Decoder{
		key: key, projections: map[string]projectionRecord{}, versions: map[string][]string{},
		histories: map[string]History{}, configs: map[string]*Format1Config{},
	}
}

// Decode converts a complete Secret. The result retains object.
func (d *Decoder) Decode(object *corev1.Secret) *Observed {
	observed := d.decodeObjectMetadata(object)
	observed.Immutable = object.Immutable != nil && *object.Immutable
	observed.hasPayload = true
	d.decodeData(observed, object.Data)
	if len(observed.History) > 0 && observed.Hash != observed.RecordedHash {
		observed.History = observed.History.prepend(observed.Hash, findLastForeignWrite(&object.ObjectMeta))
	}
	object.ManagedFields = nil // an update without managedFields keeps the server's
	d.previous = observed
	return observed
}

// decodeData sets Value, Hash and OtherKeys. A value that equals the previous Secret's shares its buffer and its hash.
func (d *Decoder) decodeData(observed *Observed, data map[string][]byte) {
	projection, previous := observed.Value.Projection, d.previous
	if content := data[d.key]; len(content) > 0 && previous != nil && projection.IsZero() &&
		previous.Value.Projection.IsZero() &&
		bytes.Equal(content, previous.Value.JSON.Reveal()) {
		observed.Value, observed.Hash, data[d.key] = previous.Value, previous.Hash, previous.Value.JSON.Reveal()
	} else {
		observed.Value = payload.FromData(projection, d.key, data)
		if _, hasJSON := data[projection.GetJSONKey(d.key)]; hasJSON || projection.GetJSONKey(d.key) == "" {
			observed.Hash = observed.Value.ComputeHash()
		}
	}
	managedKeys := observed.Value.Projection.ListDataKeys(d.key)
	observed.OtherKeys = slices.DeleteFunc(slices.Sorted(maps.Keys(data)), func(key string) bool {
		_, isManaged := slices.BinarySearch(managedKeys, key)
		return isManaged
	})
}

// DecodeMetadata converts a Secret whose data was not downloaded. It returns false unless managedFields shows that
// tiersecret is the only writer of the data, in which case the recorded hash is the hash of the data. It retains
// a copy of metadata, and so not the list that contains it.
func (d *Decoder) DecodeMetadata(metadata *metav1.ObjectMeta) (*Observed, bool) {
	object := &corev1.Secret{ObjectMeta: *metadata, Type: corev1.SecretTypeOpaque}
	object.ManagedFields = nil
	observed, dataFields := d.decodeObjectMetadata(object), d.getProjectionRecord(metadata).dataFields
	for _, entry := range metadata.ManagedFields {
		switch fields := entry.FieldsV1.GetRawString(); {
		case entry.Manager == Manager && strings.Contains(fields, dataFields):
			observed.Hash = observed.RecordedHash
		case strings.Contains(fields, `"f:data"`), strings.Contains(fields, `"f:`+projectionAnnotation+`"`):
			return nil, false
		}
		observed.Immutable = observed.Immutable || strings.Contains(entry.FieldsV1.GetRawString(), `"f:immutable"`)
	}
	return observed, observed.Hash != ""
}

func (d *Decoder) decodeObjectMetadata(object *corev1.Secret) *Observed {
	metadata, annotations := &object.ObjectMeta, object.Annotations
	observed := &Observed{
		Name: metadata.Name, Precondition: NewPrecondition(metadata), Terminating: metadata.DeletionTimestamp != nil,
		RecordedHash: annotations[hashAnnotation],
		Basis:        parseBasis(annotations[basisAnnotation]),
		Versions:     parseOnce(d.versions, annotations[versionAnnotation], parseVersions),
		History:      parseOnce(d.histories, annotations[historyAnnotation], parseHistory),
		Format1:      parseOnce(d.configs, annotations[Format1Annotation], parseFormat1Config),
		getObject:    func() *corev1.Secret { return object },
	}
	observed.Value.Projection = d.getProjectionRecord(metadata).projection
	_, observed.HasLastAppliedCopy = annotations[corev1.LastAppliedConfigAnnotation]
	if metadata.Labels[ManagedByLabel] == Manager {
		observed.Tenant, observed.App = metadata.Labels[TenantLabel], metadata.Labels[AppLabel]
	}
	if owner := metav1.GetControllerOfNoCopy(metadata); owner != nil {
		observed.Controller = owner.Kind + " " + owner.Name
	}
	return observed
}

func parseVersions(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
}

func parseOnce[T any](cache map[string]T, text string, parse func(string) T) T {
	parsed, cached := cache[text]
	if !cached {
		parsed = parse(text)
		cache[text] = parsed
	}
	return parsed
}

// findLastForeignWrite returns the latest managedFields time of another manager, or the zero time.
func findLastForeignWrite(metadata *metav1.ObjectMeta) time.Time {
	var latest time.Time
	for _, entry := range metadata.ManagedFields {
		if entry.Manager != Manager && entry.Time != nil && entry.Time.After(latest) {
			latest = entry.Time.Time
		}
	}
	return latest
}
