package state

import (
	"encoding/json/v2"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
)

const (
	format           = 2
	secretType       = "tiersecret/state"
	namePrefix       = "tiersecret.state."
	headerAnnotation = "tiersecret/state"
	revisionsKey     = "revisions.json"
	// maxRevisionsBytes leaves a margin below the API server's limit of 1 MiB for a Secret.
	maxRevisionsBytes = 1000 << 10

	// A binary that only knows format 1 reads this annotation from any Secret whose name matches it, finds a newer
	// format, and rejects the tenant instead of overwriting its values.
	format1Barrier = `{"format":2,"names":{"secret":"` + namePrefix + `{tenant}"}}`
	appLabelValue  = "tiersecret.state"
)

// header is the part of the state that is stored in an annotation, so that a list of metadata returns it.
// It is all that an idle run needs.
type header struct {
	Format int     `json:"format"`
	State  State   `json:",embed"`
	Latest Summary `json:"latest"`
}

// Summary describes the latest revision.
type Summary struct {
	Number int `json:"number"`
	// Digest is the result of Injections.ComputeDigest.
	Digest  string `json:"digest"`
	Pending bool   `json:"pending,omitzero"`
}

// Observed is a state Secret as it was read. The zero value means that the Secret was not found.
type Observed struct {
	State
	Precondition secret.Precondition
	// IsValid is false if the Secret is absent or its header is corrupt.
	IsValid bool
	Latest  Summary
	// IsLabelled reports that the Secret matches the selector of the tenant's Secrets.
	IsLabelled bool
	// HasPayload reports that the Secret's data was read. If Revisions is then empty, the data is corrupt.
	HasPayload bool
}

// FormatName returns the name of a tenant's state Secret.
func FormatName(tenant string) string { return namePrefix + tenant }

// DecodeMetadata reads the header. Corruption is not an error, because the state can be rebuilt; a newer format is.
func DecodeMetadata(metadata *metav1.ObjectMeta) (Observed, error) {
	observed := Observed{
		Precondition: secret.NewPrecondition(metadata),
		IsLabelled:   metadata.Labels[secret.ManagedByLabel] == secret.Manager && FormatName(metadata.Labels[secret.TenantLabel]) == metadata.Name,
	}
	var stored header
	err := json.Unmarshal([]byte(metadata.Annotations[headerAnnotation]), &stored)
	if stored.Format > format {
		return Observed{}, usererror.New("Secret %s has format %d, and this release reads format %d", metadata.Name, stored.Format, format).
			Hint("upgrade tiersecret to the release that the pipeline runs")
	}
	if err == nil && stored.Format == format && stored.State.Config.Names.Validate() == nil && !slices.ContainsFunc(stored.State.Holds.Sources, SourceHold.isMalformed) {
		observed.State, observed.Latest, observed.IsValid = stored.State, stored.Latest, true
		observed.Revisions = nil
		observed.SupersededHashes = slices.DeleteFunc(observed.SupersededHashes, func(hash string) bool { return !naming.IsShortHash(hash) })
	}
	return observed, nil
}

// Decode reads the header and the revisions.
func Decode(object *corev1.Secret) (Observed, error) {
	observed, err := DecodeMetadata(&object.ObjectMeta)
	observed.HasPayload = true
	var revisions Revisions
	if observed.IsValid && json.Unmarshal(object.Data[revisionsKey], &revisions) == nil &&
		!slices.ContainsFunc(revisions, Revision.isMalformed) && revisions.GetLatest().summarize() == observed.Latest {
		observed.Revisions = revisions
	}
	return observed, err
}

func (r Revision) summarize() Summary {
	return Summary{Number: r.Number, Digest: r.Apps.ComputeDigest(), Pending: r.Pending}
}

func (h SourceHold) isMalformed() bool { return len(h.RejectedVersions) == 0 || h.Version == "" }

func (r Revision) isMalformed() bool {
	const hashLength = 64
	for _, injection := range r.Apps {
		if (injection.Secret != "" || injection.Hash != "") && (injection.Secret == "" || len(injection.Hash) != hashLength) {
			return true
		}
	}
	return false
}

// BuildObject returns the tenant's state Secret. It omits the oldest revisions if they do not fit.
func (s State) BuildObject(tenant string, precondition secret.Precondition) (*corev1.Secret, error) {
	revisions := s.Revisions
	data, err := json.Marshal(revisions)
	for err == nil && len(data) > maxRevisionsBytes && len(revisions) > 1 {
		revisions = revisions[1:]
		data, err = json.Marshal(revisions)
	}
	if err != nil {
		return nil, err
	}
	s.Revisions = nil
	encodedHeader, err := json.Marshal(header{Format: format, State: s, Latest: revisions.GetLatest().summarize()}, json.Deterministic(true))
	if err != nil {
		return nil, err
	}
	object := &corev1.Secret{
		Name: FormatName(tenant), UID: types.UID(precondition.UID), ResourceVersion: precondition.ResourceVersion,
		Annotations: map[string]string{headerAnnotation: string(encodedHeader), secret.Format1Annotation: format1Barrier},
		Type:        secretType,
		Data:        map[string][]byte{revisionsKey: data},
	}
	secret.SetLabels(&object.ObjectMeta, tenant, appLabelValue)
	return object, nil
}
