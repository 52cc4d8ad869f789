package model

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

const (
	sharedSecretName = "platform"
	rdsPrefix        = "rds-"

	// rotatingPath is mapped from the tenant's RDS secret.
	rotatingPath = "db.password"
	// No save removes these keys, because the product rejects a version that removes all common keys.
	fixedSharedPath = "platform.edition"
	fixedOwnPath    = "customer.account"

	// commonBlock stands for the keys outside _perApp.
	commonBlock = ""
)

// listEditablePaths returns paths of which none is a near miss of another, which would be a finding.
func listEditablePaths() []string {
	return []string{"db.url", "db.pool.size", "mail.from", "mail.relay.host", "feature.search", "region"}
}

func listPaths() []string {
	return append(listEditablePaths(), rotatingPath, fixedSharedPath, fixedOwnPath)
}

// documentKey is a leaf of a document. Its block is a name in _perApp, or commonBlock.
type documentKey struct{ block, path string }

func (k documentKey) namesApp(app string) bool {
	return slices.Contains(strings.Split(k.block, ", "), app)
}

// document is one version of a source. It is not modified after it is saved.
type document map[documentKey]string

// lookUpValue returns the value that the document gives to key. Of several blocks, the last in sorted order wins.
func (d document) lookUpValue(key appKey) string {
	winner := documentKey{commonBlock, key.path}
	for candidate := range d {
		isMatch := candidate.path == key.path && candidate.namesApp(key.app)
		if isMatch && candidate.block > winner.block {
			winner = candidate
		}
	}
	return d[winner]
}

// listKeys returns the keys sorted by block, and then by path.
func (d document) listKeys() []documentKey {
	return slices.SortedFunc(maps.Keys(d), func(a, b documentKey) int {
		return cmp.Or(strings.Compare(a.block, b.block), strings.Compare(a.path, b.path))
	})
}

// formatText returns the document as JSON with sorted keys.
func (d document) formatText(indent string) string {
	root := map[string]any{}
	for key, value := range d {
		names := strings.Split(key.path, ".")
		if key.block != commonBlock {
			names = append([]string{"_perApp", key.block}, names...)
		}
		insertLeaf(root, names, value)
	}
	return formatJSON(root, indent)
}

func insertLeaf(object map[string]any, names []string, value string) {
	if len(names) == 1 {
		object[names[0]] = value
		return
	}
	child, exists := object[names[0]].(map[string]any)
	if !exists {
		child = map[string]any{}
		object[names[0]] = child
	}
	insertLeaf(child, names[1:], value)
}

func formatJSON(value any, indent string) string {
	text, err := json.MarshalIndent(value, "", indent)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// sources is what a run reads for one tenant.
type sources struct {
	// sharedVersions has every version of the shared document so far, oldest first.
	sharedVersions []document
	own            document
	password       string
}

func (s sources) getShared() document { return s.sharedVersions[len(s.sharedVersions)-1] }

func (s sources) isSetByShared(key appKey) bool {
	return s.own.lookUpValue(key) == absent && s.getShared().lookUpValue(key) != absent
}

// resolve merges the tiers for each app.
func (s sources) resolve(apps []string) content {
	desired := content{}
	for _, app := range apps {
		for _, path := range listPaths() {
			key := appKey{app, path}
			switch {
			case path == rotatingPath:
				desired.setValue(key, s.password)
			case s.isSetByShared(key):
				desired.setValue(key, s.getShared().lookUpValue(key))
			default:
				desired.setValue(key, s.own.lookUpValue(key))
			}
		}
	}
	return desired
}
