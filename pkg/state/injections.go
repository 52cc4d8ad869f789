package state

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"maps"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

const appPlaceholder = "{app}"

// injectionGroup is the stored form of the apps that share a value, which most apps of a tenant do.
type injectionGroup struct {
	// Secret has appPlaceholder in place of the app's name.
	Secret string   `json:"secret,omitempty"`
	Hash   string   `json:"hash,omitempty"`
	Apps   []string `json:"apps"`
}

// MarshalJSONTo implements json.MarshalerTo.
func (i Injections) MarshalJSONTo(encoder *jsontext.Encoder) error {
	var groups []injectionGroup
	indexes := map[naming.Injection]int{}
	for _, app := range slices.Sorted(maps.Keys(i)) {
		pattern := naming.Injection{Secret: i[app].Secret, Hash: i[app].Hash}
		if before, after, found := strings.CutLast(pattern.Secret, app); found {
			pattern.Secret = before + appPlaceholder + after
		}
		index, exists := indexes[pattern]
		if !exists {
			index, indexes[pattern] = len(groups), len(groups)
			groups = append(groups, injectionGroup{Secret: pattern.Secret, Hash: pattern.Hash})
		}
		groups[index].Apps = append(groups[index].Apps, app)
	}
	return json.MarshalEncode(encoder, groups)
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (i *Injections) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	var groups []injectionGroup
	if err := json.UnmarshalDecode(decoder, &groups); err != nil {
		return err
	}
	*i = Injections{}
	for _, group := range groups {
		for _, app := range group.Apps {
			(*i)[app] = naming.Injection{Secret: strings.Replace(group.Secret, appPlaceholder, app, 1), Hash: group.Hash}
		}
	}
	return nil
}
