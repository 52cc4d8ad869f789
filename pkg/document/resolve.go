package document

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
)

// Tier is a document in a tenant's stack.
type Tier struct {
	Document *Document
	// Apps limits the tier to a group; nil means every app.
	Apps []string
	// Shared marks a tier of several tenants, which may name apps that this tenant lacks.
	Shared bool
}

// AppliesTo reports whether the app gets this tier.
func (t Tier) AppliesTo(app string) bool { return t.Apps == nil || slices.Contains(t.Apps, app) }

// Stack is a tenant's tiers, lowest first, and the app lists that they are validated against.
type Stack struct {
	Tenant  string
	Tiers   []Tier
	Files   []File
	Formats naming.Formats
	Apps    []string
	// OtherApps exist elsewhere in the fleet, so a block that names one is no typo.
	OtherApps []string
	// FormerApps were apps of this tenant, so a block that names one is an app-unknown warning and never a typo.
	FormerApps       []string
	AllowUnknownApps bool
	// Env is the name of the variable for a value in naming.FormatSpringJSON.
	// Its length counts against that value's limit.
	Env string
}

// Value is one app's configuration. The zero Value means no config.
type Value struct {
	payload.Payload
	Hash string
}

// NewValue returns content, which must not be empty, with its hash.
func NewValue(content payload.Payload) Value { return Value{content, content.ComputeHash()} }

// resolvedValue is a Value and whether it lacks a random string.
type resolvedValue struct {
	Value

	isGuessable bool
}

// Resolve computes every app's value and all findings. The values must not be used if the findings contain an error.
func (s Stack) Resolve() (map[string]Value, Findings) {
	findings := &collector{}
	if !s.checkDocuments(findings) {
		return nil, findings.list
	}
	values := make(map[string]Value, len(s.Apps))
	valuesByLayerKey := map[string]resolvedValue{} // apps with the same layers share one computation and one buffer
	var guessableApps []string
	for _, app := range s.Apps {
		layerKey := s.ComputeLayerKey(app)
		if _, done := valuesByLayerKey[layerKey]; !done {
			valuesByLayerKey[layerKey] = s.resolveValue(app, findings)
		}
		resolved := valuesByLayerKey[layerKey]
		values[app] = resolved.Value
		if resolved.isGuessable {
			guessableApps = append(guessableApps, app)
		}
	}
	s.reportGuessableValues(guessableApps, findings)
	return values, findings.list
}

// checkDocuments adds the findings that need no app's value.
func (s Stack) checkDocuments(findings *collector) (hasParsed bool) {
	for _, tier := range s.Tiers {
		findings.list = append(findings.list, s.listTierFindings(tier)...)
		s.checkAppNames(tier, findings)
	}
	s.checkConfiguredApps(findings)
	return s.HasParsed()
}

// ComputeLayerKey returns a key that is equal for apps that get the same layers and files in the same format.
func (s Stack) ComputeLayerKey(app string) string {
	var layerKey []byte
	if format := s.Formats.GetAppFormat(app); format != (naming.AppFormat{}) {
		layerKey = fmt.Appendf(layerKey, "%q", format)
	}
	for _, file := range s.Files {
		layerKey = fmt.Appendf(layerKey, "%q%q", file.MountPaths[app], file.Extractions[app])
	}
	for _, tier := range s.Tiers {
		if tier.AppliesTo(app) {
			layerKey = append(layerKey, '+')
			for _, block := range tier.Document.blocksOf[app] {
				layerKey = append(strconv.AppendInt(layerKey, int64(block.layer.rank), 10), ',')
			}
		}
		layerKey = append(layerKey, '/')
	}
	return string(layerKey)
}

func (s Stack) mergeTiers(app string) *node {
	var resolved []*node
	for _, tier := range s.Tiers {
		if tier.AppliesTo(app) {
			resolved = append(resolved, tier.Document.mergeLayers(app))
		}
	}
	return merge(resolved...)
}

func (s Stack) resolveValue(app string, findings *collector) resolvedValue {
	var value payload.Payload
	tree := s.mergeTiers(app)
	if len(tree.members) > 0 {
		value = s.selectEncoder(app).encode(app, tree, findings)
	}
	value = s.addFiles(app, value, findings)
	if value.IsEmpty() || !s.checkSecretSize(app, value, tree, findings) {
		return resolvedValue{}
	}
	return resolvedValue{NewValue(value), len(tree.members) > 0 && !tree.hasRandomString()}
}

// compareLayers orders layers as merging does: by tier, then the common keys, then the blocks.
func (s Stack) compareLayers(a, b *layer) int {
	if a.document == b.document {
		return a.rank - b.rank
	}
	findTierIndex := func(l *layer) int {
		return slices.IndexFunc(s.Tiers, func(t Tier) bool { return t.Document == l.document })
	}
	return findTierIndex(a) - findTierIndex(b)
}
