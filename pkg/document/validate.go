package document

import (
	"fmt"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/grouping"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
)

// ListFindings returns the findings of Resolve. It retains no value, and spends on each app only the time for its
// blocks, however many common keys there are.
func (s Stack) ListFindings() Findings {
	findings := &collector{}
	if !s.checkDocuments(findings) {
		return findings.list
	}
	validators := map[string]*validator{}
	var guessableApps []string
	for _, apps := range grouping.ByKey(s.Apps, s.ComputeLayerKey) {
		var tierKey []byte
		for _, tier := range s.Tiers {
			tierKey = fmt.Append(tierKey, tier.AppliesTo(apps[0]))
		}
		if validators[string(tierKey)] == nil {
			validators[string(tierKey)] = s.newValidator(apps[0])
		}
		if isGuessable := validators[string(tierKey)].validate(apps[0], findings); isGuessable {
			guessableApps = append(guessableApps, apps...)
		}
	}
	s.reportGuessableValues(guessableApps, findings)
	return findings.list
}

// validator checks the values of the apps that get the same tiers.
type validator struct {
	stack Stack
	tiers []Tier
	index *commonIndex
	// commonBytes and commonNameBytes are the sizes of the merged common keys, encoded and flattened.
	commonBytes, commonNameBytes int
}

func (s Stack) newValidator(app string) *validator {
	v := &validator{stack: s}
	v.tiers = slices.DeleteFunc(slices.Clone(s.Tiers), func(tier Tier) bool { return !tier.AppliesTo(app) })
	v.index = newCommonIndex(v.tiers)
	var commons []*node
	for _, tier := range v.tiers {
		commons = append(commons, tier.Document.common)
	}
	common := merge(commons...)
	v.commonBytes, v.commonNameBytes = len(common.encode(nil)), common.countNameBytes(0)
	return v
}

// validate checks the part of the app's value that can have a finding. Where bounds on the sizes do not decide a limit,
// it computes the whole value.
func (v *validator) validate(app string, findings *collector) (isGuessable bool) {
	var blocks []*node
	for _, tier := range v.tiers {
		blocks = append(blocks, tier.Document.blocksOf[app]...)
	}
	commons, omitsRandom := v.index.selectCommonKeys(v.tiers, blocks)
	layers := make([]*node, len(v.tiers))
	for index, tier := range v.tiers {
		layers[index] = tier.Document.mergeBlocks(commons[index], app)
	}
	tree := merge(layers...)
	omittedBytes := v.commonBytes - len(merge(commons...).encode(nil))
	maxBytes := v.commonBytes + len(tree.encode(nil))
	fileBytes := v.stack.addFiles(app, payload.Payload{}, &collector{}).CountBytes()
	fitsSecret := maxBytes+fileBytes <= maxSecretBytes
	fitsNames := v.commonNameBytes+tree.countNameBytes(0) <= maxFlattenedBytes
	format, spring := v.stack.Formats.GetAppFormat(app).Format, springEncoder{v.stack}
	switch {
	case format == naming.FormatSpringJSON && omittedBytes > spring.getMaxBytes() && fileBytes == 0:
		spring.reportTooLarge(app, tree, findings)
		v.stack.addFiles(app, payload.Payload{}, findings)
		return false
	case format == naming.FormatSpringJSON && maxBytes <= spring.getMaxBytes() && fitsNames && fitsSecret:
		spring.check(tree, findings)
	case format != naming.FormatFile || !fitsSecret:
		return v.stack.resolveValue(app, findings).isGuessable
	}
	v.stack.addFiles(app, payload.Payload{}, findings)
	hasKeys := len(tree.members) > 0 || len(v.index.entries) > 0
	return hasKeys && !omitsRandom && !tree.hasRandomString()
}

// countNameBytes returns an upper bound on the total length of the flattened names at and below n.
func (n *node) countNameBytes(nameLength int) int {
	const maxIndexLength = len("[1000000]")
	total := nameLength
	for _, item := range n.items {
		total += item.countNameBytes(nameLength + maxIndexLength)
	}
	for _, entry := range n.members {
		total += entry.value.countNameBytes(nameLength + len(".") + len(entry.name))
	}
	return total
}
