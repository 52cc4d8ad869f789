package state

import (
	"encoding/json/v2"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
)

const (
	format           = 3
	secretType       = "tiersecret/state"
	namePrefix       = "tiersecret.state."
	headerAnnotation = "tiersecret/state"
	// The data has plainKey or, if that would not fit, compactKey.
	plainKey   = "state.json"
	compactKey = "state.json.gz"
	// maxDataBytes leaves a margin below the API server's limit of 1 MiB for a Secret.
	maxDataBytes = 1000 << 10

	// A binary that only knows format 1 reads this annotation from any Secret whose name matches it, finds a newer
	// format, and rejects the tenant instead of overwriting its values.
	format1Barrier = `{"format":3,"names":{"secret":"` + namePrefix + `{tenant}"}}`
	appLabelValue  = "tiersecret.state"
)

// Observed is a state Secret as it was read. The zero value means that the Secret was not found.
type Observed struct {
	State
	Precondition secret.Precondition
	// IsValid is false if the Secret is absent or corrupt. State is then zero.
	IsValid bool
	// IsLabelled reports that the Secret matches the selector of the tenant's Secrets.
	IsLabelled bool
}

// Exists reports whether the Secret was found, valid or not.
func (o Observed) Exists() bool { return o.Precondition != secret.Precondition{} }

// FormatName returns the name of a tenant's state Secret.
func FormatName(tenant string) string { return namePrefix + tenant }

// Decode reads a state Secret of any released format.
// Corruption is not an error, because the state can be rebuilt; a newer format is.
func Decode(object *corev1.Secret) (Observed, error) {
	observed := Observed{Precondition: secret.NewPrecondition(&object.ObjectMeta)}
	observed.IsLabelled = object.Labels[secret.ManagedByLabel] == secret.Manager &&
		FormatName(object.Labels[secret.TenantLabel]) == object.Name
	var header struct {
		Format int `json:"format"`
	}
	var decoded State
	err := json.Unmarshal([]byte(object.Annotations[headerAnnotation]), &header)
	switch compact, isCompact := object.Data[compactKey]; {
	case header.Format > format:
		return Observed{}, usererror.New("Secret %s has format %d, and this release reads format %d",
			object.Name, header.Format, format).Hint("upgrade tiersecret to the release that the pipeline runs")
	case err != nil:
	case header.Format == 2:
		decoded, err = convertFormat2(object)
	case isCompact:
		decoded, err = decodeCompact(compact)
	default:
		err = json.Unmarshal(object.Data[plainKey], &decoded)
	}
	if err == nil && decoded.isWellFormed() {
		observed.State, observed.IsValid = decoded, true
	}
	return observed, nil
}

func (s State) isWellFormed() bool {
	for _, revision := range s.Revisions {
		for _, injection := range revision.Apps {
			isComplete := injection.Secret != "" && len(injection.Hash) >= abbreviatedHashLength
			if !isComplete && injection != (naming.Injection{}) {
				return false
			}
		}
	}
	return s.Config.Names.Validate() == nil
}

// BuildObject returns the tenant's state Secret, and the number of oldest revisions that it omits because they do not
// fit.
func (s State) BuildObject(tenant string, precondition secret.Precondition) (*corev1.Secret, int, error) {
	key, omittedCount := plainKey, 0
	data, err := json.Marshal(s, json.Deterministic(true))
	for err == nil && len(data) > maxDataBytes && (key == plainKey || len(s.Revisions) > 1) {
		if key == compactKey {
			s.Revisions = s.Revisions[1:]
			omittedCount++
		}
		key = compactKey
		data, err = encodeCompact(s)
	}
	object := &corev1.Secret{
		Name:            FormatName(tenant),
		UID:             types.UID(precondition.UID),
		ResourceVersion: precondition.ResourceVersion,
		Annotations: map[string]string{
			headerAnnotation:         fmt.Sprintf(`{"format":%d}`, format),
			secret.Format1Annotation: format1Barrier,
		},
		Type: secretType,
		Data: map[string][]byte{key: data},
	}
	secret.SetLabels(&object.ObjectMeta, tenant, appLabelValue)
	return object, omittedCount, err
}
