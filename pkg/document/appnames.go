package document

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/suggest"
)

// checkAppNames adds a finding for each name in _perApp that matches no app of the tier.
// After a typo, the intended app would silently get the common keys.
func (s Stack) checkAppNames(tier Tier, findings *collector) {
	isApp := make(map[string]bool, len(s.Apps))
	for _, app := range s.Apps {
		isApp[app] = true
	}
	var candidates []typoCandidate
	for _, block := range tier.Document.blocks {
		keyPath := path{perAppKey, block.value.layer.block}
		for _, name := range block.apps {
			if isApp[name] {
				if !tier.AppliesTo(name) {
					findings.add(
						Warning,
						"app-outside-group",
						block.value,
						keyPath,
						fmt.Sprintf(
							"_perApp names %q, which does not get this tier",
							name,
						),
						"add it to the tier's group, or move the block",
					)
				}
				continue
			}
			if candidates == nil {
				candidates = s.listTypoCandidates(tier)
			}
			message := fmt.Sprintf("_perApp names %q, which is not an app of %s", name, s.Tenant)
			isAllowed := s.AllowUnknownApps || slices.Contains(s.OtherApps, name) || slices.Contains(s.FormerApps, name)
			switch correction := suggestCorrection(name, block.value, candidates); {
			case correction != "" && !isAllowed:
				findings.add(Error, "app-misspelled", block.value, keyPath, message,
					fmt.Sprintf("did you mean %s? If not, pass --allow-unknown-apps", correction))
			case !tier.Shared:
				findings.add(
					Warning, "app-unknown", block.value, keyPath, message, "remove it from the block, or add the app",
				)
			}
		}
	}
}

// typoCandidate is an app that an unknown name may be a typo of.
type typoCandidate struct {
	name, normalized string
	// blocks are those that name the app correctly, in document order.
	blocks []*node
}

func (s Stack) listTypoCandidates(tier Tier) []typoCandidate {
	candidates := []typoCandidate{}
	for _, app := range s.Apps {
		if tier.AppliesTo(app) {
			candidates = append(candidates, typoCandidate{app, suggest.Normalize(app), tier.Document.blocksOf[app]})
		}
	}
	return candidates
}

// suggestCorrection returns the quoted text that an unknown name in block is a likely typo of, or "".
func suggestCorrection(name string, block *node, candidates []typoCandidate) string {
	findApp := func(text string) string { return findIntendedApp(text, block, candidates) }
	if app := findApp(name); app != "" {
		return fmt.Sprintf("%q", app)
	}
	// A list whose separator is not an ASCII comma.
	parts := strings.FieldsFunc(name, func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune("，、､；;|/+&", r)
	})
	if len(parts) > 1 && slices.ContainsFunc(parts, func(part string) bool { return findApp(part) != "" }) {
		return fmt.Sprintf("%q", strings.Join(parts, ", "))
	}
	// An app name flattened together with the first keys of its block.
	if elements := parsePropertyName(name); len(elements) > 1 {
		if app := findApp(elements[0].text); app != "" {
			return fmt.Sprintf("%q: {%q: ...}", app, elements[1:].formatMapKey())
		}
	}
	return ""
}

// findIntendedApp returns the app that equals name after normalization, else one within one edit, else "".
// An app that block already names is no match, because it gets the block regardless.
func findIntendedApp(name string, block *node, candidates []typoCandidate) string {
	normalized, nearest := suggest.Normalize(name), ""
	for _, app := range candidates {
		if !suggest.IsWithinOneEdit(app.normalized, normalized) {
			continue
		}
		_, isInBlock := slices.BinarySearchFunc(app.blocks, block, func(a, b *node) int {
			return a.layer.rank - b.layer.rank
		})
		switch {
		case isInBlock:
		case app.normalized == normalized:
			return app.name
		case len(app.blocks) > 0 && differsInOneByte(app.normalized, normalized):
			// Blocks for both mo-back and bo-back more likely name two apps than misspell one.
		case nearest == "":
			nearest = app.name
		}
	}
	return nearest
}

func differsInOneByte(a, b string) bool {
	differenceCount := 0
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			differenceCount++
		}
	}
	return len(a) == len(b) && differenceCount == 1
}
