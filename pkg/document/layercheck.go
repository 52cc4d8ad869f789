package document

import (
	"regexp"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/suggest"
)

// pathSeparators are the characters that join nested keys in a flattened key: Spring's, and those of other flattening
// tools.
const pathSeparators = ".[]/:"

// perAppPrefixPattern matches a key flattened with any other separator, such as _PERAPP_API_PASSWORD.
var perAppPrefixPattern = regexp.MustCompile(`(?i)^_+per[-_]?apps?[^a-z0-9]`)

// checkLayer adds the findings for the common keys or one block. rootDepth is the length of the layer's own path.
func checkLayer(n *node, keyPath path, rootDepth int, findings *collector) {
	if n.kind == kindString {
		checkString(n, keyPath, findings)
	}
	for _, item := range n.items {
		checkLayer(item, keyPath, -1, findings)
	}
	for _, entry := range n.members {
		childPath := append(keyPath, entry.name) //nolint:gocritic // the traversal shares one stack
		switch isOutermost := len(keyPath) == rootDepth; {
		case hasPerAppElement(entry, isOutermost):
			findings.add(
				Error,
				"per-app-flattened",
				entry.value,
				childPath,
				childPath.String()+" has _perApp as part of a flattened key: it would be delivered as an ordinary key, not to one app",
				`nest it in the top-level _perApp object: {"_perApp": {"APP": {"KEY": ...}}}`,
			)
		case !isPerAppSpelling(entry.name, entry.value.kind == kindObject, isOutermost):
			checkASCII(entry.name, entry.value, childPath, findings)
			checkLayer(entry.value, childPath, rootDepth, findings)
		case isOutermost && rootDepth == 0:
			findings.add(
				Error,
				"per-app-misspelled",
				entry.value,
				childPath,
				childPath.String()+" looks like a misspelling of _perApp: every app would get every app's block",
				"rename it to _perApp",
			)
		default:
			findings.add(Error, "per-app-nested", entry.value, childPath,
				childPath.String()+" is not at the top of the document: its blocks would be delivered as ordinary keys",
				"move its blocks into the _perApp at the top")
		}
	}
}

// hasPerAppElement reports whether the entry's key is a flattened path whose nested form would contain a spelling of
// _perApp.
func hasPerAppElement(entry member, isOutermost bool) bool {
	hasPerAppPrefix := strings.HasPrefix(entry.name, "_") && perAppPrefixPattern.MatchString(entry.name)
	if hasPerAppPrefix && !isPerAppSpelling(entry.name, true, true) {
		return true
	}
	if !strings.ContainsAny(entry.name, pathSeparators) {
		return false
	}
	elements := strings.FieldsFunc(entry.name, func(r rune) bool { return strings.ContainsRune(pathSeparators, r) })
	for i, element := range elements {
		isObject := i < len(elements)-1 || entry.value.kind == kindObject
		if isPerAppSpelling(element, isObject, isOutermost && i == 0) {
			return true
		}
	}
	return false
}

// isPerAppSpelling reports whether key is _perApp or a likely misspelling of it. Below the outermost level
// the leading underscore is required, so that a key such as rateLimit.perApp is valid.
func isPerAppSpelling(key string, isObject, isOutermost bool) bool {
	hasUnderscore := strings.HasPrefix(strings.TrimSpace(key), "_")
	if !hasUnderscore && !isOutermost {
		return false
	}
	normalized := suggest.Normalize(key)
	isMisspelled := normalized == "perapps" || hasUnderscore && suggest.IsWithinOneEdit(normalized, "perapp")
	return normalized == "perapp" || isObject && isMisspelled
}
