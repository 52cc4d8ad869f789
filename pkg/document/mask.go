package document

import (
	"regexp"
	"strings"
)

const mask = "***"

var (
	// urlStartPattern matches a URL up to its authority. Oracle's has no slashes: jdbc:oracle:thin:user/password@host.
	urlStartPattern = regexp.MustCompile(`(?i)^jdbc:(?:[a-z0-9]+:){1,2}(?://)?|//`)
	// credentialPattern matches the name of a parameter whose value may contain any separator.
	credentialPattern = regexp.MustCompile(`(?i)(pass|pwd|secret|token|key|sig|credential|auth)[\w.-]*\s*=`)
	parameterPattern  = regexp.MustCompile(`([\w.-]*)=([^&;]*)`)
	// plainParameterPattern matches a whole parameter that is known to have no credential.
	plainParameterPattern = regexp.MustCompile(
		`(?i)^([\w.-]+=(true|false)|(database(Name)?|(current)?Schema|sslMode|serverTimezone|characterEncoding)=[\w./-]*)$`,
	)
)

// maskNode returns a copy of n in which each string is masked.
func maskNode(n *node) *node {
	masked := &node{kind: n.kind, scalar: n.scalar}
	if n.kind == kindString {
		masked.scalar = appendString(nil, maskCredentials(string(n.formatVariableValue())))
	}
	for _, item := range n.items {
		masked.items = append(masked.items, maskNode(item))
	}
	for _, entry := range n.members {
		masked.members = append(masked.members, member{name: entry.name, value: maskNode(entry.value)})
	}
	return masked
}

// maskCredentials hides a URL's user information, and the value of each parameter that is not known to be harmless.
// It does not parse the URL, because JDBC's are not valid ones, and passwords are often not escaped.
func maskCredentials(text string) string {
	end := len(text)
	if credential := credentialPattern.FindStringIndex(text); credential != nil {
		end = credential[1]
	}
	start := 0
	authority := urlStartPattern.FindStringIndex(text[:end])
	if authority != nil {
		start = authority[1]
	}
	prefix, rest := text[:start], text[start:end]
	userEnd := strings.LastIndexByte(text[start:], '@')
	hasUser := userEnd > 0 && (authority != nil || strings.Contains(text[:userEnd], ":"))
	switch {
	case hasUser && userEnd >= len(rest): // the @ either ends the user information, or is in a password
		return prefix + mask
	case hasUser:
		prefix, rest = prefix+mask, rest[userEnd:]
	}
	if authority != nil {
		rest = parameterPattern.ReplaceAllStringFunc(rest, maskParameter)
	}
	if end < len(text) && !strings.HasSuffix(rest, mask) {
		rest += mask
	}
	return prefix + rest
}

func maskParameter(parameter string) string {
	if plainParameterPattern.MatchString(parameter) {
		return parameter
	}
	name, _, _ := strings.Cut(parameter, "=")
	return name + "=" + mask
}
