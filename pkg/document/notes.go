package document

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// variableReferencePattern matches Kubernetes' $(NAME) syntax.
var variableReferencePattern = regexp.MustCompile(`\$\([A-Za-z_][\w.-]*\)`)

// checkString adds the notes for a string that may not reach the app as its author expects.
func checkString(n *node, keyPath path, findings *collector) {
	if bytes.Contains(n.scalar, []byte("${")) || bytes.Contains(n.scalar, []byte("#{")) {
		findings.add(
			Note,
			"placeholder",
			n,
			keyPath,
			keyPath.String()+" contains a placeholder or expression, which Spring will resolve",
			"the text is delivered unchanged; if it is meant literally, Spring needs it escaped",
		)
	}
	if bytes.Contains(n.scalar, []byte("$(")) && variableReferencePattern.Match(n.scalar) {
		findings.add(
			Note,
			"variable-reference",
			n,
			keyPath,
			keyPath.String()+" contains $(NAME), which is not expanded",
			"Kubernetes expands $(NAME) only in a literal env value; write ${NAME}, which Spring resolves",
		)
	}
	checkASCII(n.scalar, n, keyPath, findings)
}

// checkASCII adds a note if text, the key or the string of n, is not ASCII.
func checkASCII[T string | []byte](text T, n *node, keyPath path, findings *collector) {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			findings.add(
				Note,
				"non-ascii",
				n,
				keyPath,
				keyPath.String()+" contains non-ASCII text, which needs a UTF-8 locale",
				"set LANG=C.UTF-8 in the image; without it, Java 17 corrupts the text",
			)
			return
		}
	}
}

// checkNulls adds a note for each null that is meant as an override.
func checkNulls(object *node, keyPath path, findings *collector) {
	for _, entry := range object.members {
		childPath := append(keyPath, entry.name) //nolint:gocritic // the traversal shares one stack
		if entry.value.kind == kindNull && (len(entry.replaced) > 0 || entry.value.layer.rank > 0) {
			findings.add(
				Note,
				"null-override",
				entry.value,
				childPath,
				childPath.String()+" is null, which does not unset it in Spring",
				"Spring Boot up to 4.1 falls back to application.yml, and 4.2 binds an empty string; set an explicit value",
			)
		}
		checkNulls(entry.value, childPath, findings)
	}
}

// reportGuessableValues adds one note for all the apps whose value has no random string.
func (s Stack) reportGuessableValues(apps []string, findings *collector) {
	const maxListedApps = 3
	if len(apps) == 0 {
		return
	}
	list := strings.Join(slices.Sorted(slices.Values(apps))[:min(len(apps), maxListedApps)], ", ")
	if len(apps) > maxListedApps {
		list += fmt.Sprintf(" and %d more", len(apps)-maxListedApps)
	}
	findings.add(
		Note,
		"hash-guessable",
		&node{layer: s.Tiers[len(s.Tiers)-1].Document.common.layer, offset: noOffset},
		nil,
		fmt.Sprintf(
			"the value of %s has no random string of %d characters or more, so its hash allows guessing a weak password",
			list,
			minRandomLength,
		),
		`add a common key such as "_salt" with the output of `+"`openssl rand -hex 32`",
	)
}
