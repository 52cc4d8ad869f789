package state

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"maps"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// The placeholders in the stored name of a Secret.
const (
	appPlaceholder  = "{app}"
	hashPlaceholder = "{hash}"
)

// Injections maps each app to its Secret and hash. The value is zero for an app with no config.
// In an earlier revision of a very large tenant, a hash may be abbreviated; see naming.IsSameHash.
type Injections map[string]naming.Injection

// Equal reports whether the same apps have config, with the same Secrets and hashes.
func (i Injections) Equal(other Injections) bool { return i.contains(other) && other.contains(i) }

func (i Injections) contains(other Injections) bool {
	for app, injection := range other {
		if i[app] != injection {
			return false
		}
	}
	return true
}

// HasDifferentHash reports whether an app that both list has another hash in other.
func (i Injections) HasDifferentHash(other Injections) bool {
	for app, injection := range i {
		otherInjection, isListed := other[app]
		if isListed && !naming.IsSameHash(otherInjection.Hash, injection.Hash) {
			return true
		}
	}
	return false
}

// injectionGroup is the stored form of the apps that share a value, which most apps of a tenant do.
type injectionGroup struct {
	Secret string  `json:"secret,omitempty"`
	Hash   string  `json:"hash,omitempty"`
	Apps   AppList `json:"apps"`
}

// MarshalJSONTo implements json.MarshalerTo.
func (i Injections) MarshalJSONTo(encoder *jsontext.Encoder) error {
	var groups []injectionGroup
	indexes := map[naming.Injection]int{}
	for _, app := range slices.Sorted(maps.Keys(i)) {
		pattern := naming.Injection{Secret: formatSecretPattern(app, i[app]), Hash: i[app].Hash}
		if _, exists := indexes[pattern]; !exists {
			indexes[pattern] = len(groups)
			groups = append(groups, injectionGroup{Secret: pattern.Secret, Hash: pattern.Hash})
		}
		group := &groups[indexes[pattern]]
		group.Apps = append(group.Apps, app)
	}
	return json.MarshalEncode(encoder, groups)
}

func formatSecretPattern(app string, injection naming.Injection) string {
	name, suffix := injection.Secret, ""
	if naming.HasHashSuffix(name, injection.Hash) {
		name, suffix = strings.TrimSuffix(name, naming.ShortenHash(injection.Hash)), hashPlaceholder
	}
	if before, after, found := strings.CutLast(name, app); found {
		name = before + appPlaceholder + after
	}
	return name + suffix
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (i *Injections) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	var groups []injectionGroup
	if err := json.UnmarshalDecode(decoder, &groups); err != nil {
		return err
	}
	appCount := 0
	for _, group := range groups {
		appCount += len(group.Apps)
	}
	*i = make(Injections, appCount)
	for _, group := range groups {
		pattern := strings.Replace(group.Secret, hashPlaceholder, naming.ShortenHash(group.Hash), 1)
		for _, app := range group.Apps {
			(*i)[app] = naming.Injection{Secret: strings.Replace(pattern, appPlaceholder, app, 1), Hash: group.Hash}
		}
	}
	return nil
}
