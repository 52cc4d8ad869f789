// Package spring models what Spring Boot does with a property: its conversions, and its configuration metadata.
// It is pure, and none of its errors contains a value.
package spring

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

var (
	integerPattern = regexp.MustCompile(`^(?:([+-]?\d+)|(-?)(?:0[xX]|#)([[:xdigit:]]+))$`)
	decimalPattern = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,4})?$`)
	// floatPattern has the forms that Java's Double.valueOf accepts besides a decimal.
	floatPattern          = regexp.MustCompile(`^[+-]?(NaN|Infinity|(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?[fFdD]?)$`)
	simpleDurationPattern = regexp.MustCompile(`(?i)^([+-]?\d+)(ns|us|ms|s|m|h|d)?$`)
	isoDurationPattern    = regexp.MustCompile(
		`(?i)^[+-]?P([+-]?\d+D)?(T([+-]?\d+H)?([+-]?\d+M)?([+-]?\d+([.,]\d{0,9})?S)?)?$`,
	)
	periodPattern = regexp.MustCompile(
		`(?i)^([+-]?\d+|([+-]?P)?([+-]?\d+Y)?([+-]?\d+M)?([+-]?\d+W)?([+-]?\d+D)?)$`,
	)
	dataSizePattern    = regexp.MustCompile(`^([+-]?\d+)(B|KB|MB|GB|TB)?$`)
	placeholderPattern = regexp.MustCompile(`[$#]\{[^}]+\}`)
	encryptedPattern   = regexp.MustCompile(`^(ENC\(.*\)|\{cipher\}.*)$`)
)

// maxNumberLength keeps the cost of parsing a number low. No Java primitive needs as many digits.
const maxNumberLength = 1000

// ParseBoolean returns the boolean that Spring converts text to, if there is one.
func ParseBoolean(text string) (value, isValid bool) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "on", "yes", "1":
		return true, true
	case "false", "off", "no", "0":
		return false, true
	default:
		return false, false
	}
}

// ParseInteger returns the integer that Spring converts text to, or nil.
func ParseInteger(text string) *big.Int {
	parts := integerPattern.FindStringSubmatch(removeWhitespace(text))
	if parts == nil || len(text) > maxNumberLength {
		return nil
	}
	digits, base := parts[1], 10
	if digits == "" {
		digits, base = parts[2]+parts[3], 16
	}
	value, _ := new(big.Int).SetString(digits, base)
	return value
}

// ParseNumber returns the integer or decimal that Spring converts text to, or nil.
func ParseNumber(text string) *big.Rat {
	if integer := ParseInteger(text); integer != nil {
		return new(big.Rat).SetInt(integer)
	}
	text = removeWhitespace(text)
	if len(text) > maxNumberLength || !decimalPattern.MatchString(text) {
		return nil
	}
	value, _ := new(big.Rat).SetString(text)
	return value
}

// IsDuration reports whether Spring converts text to a java.time.Duration.
func IsDuration(text string) bool {
	if parts := simpleDurationPattern.FindStringSubmatch(text); parts != nil {
		return isInt64(parts[1])
	}
	return isoDurationPattern.MatchString(text) && endsWithUnit(text)
}

// IsPeriod reports whether Spring converts text to a java.time.Period.
func IsPeriod(text string) bool { return periodPattern.MatchString(text) && endsWithUnit(text) }

// endsWithUnit excludes what the patterns with only optional parts would also match.
func endsWithUnit(text string) bool {
	return text != "" && !strings.ContainsAny(text[len(text)-1:], "pPtT")
}

// IsDataSize reports whether Spring converts text to a DataSize.
func IsDataSize(text string) bool {
	parts := dataSizePattern.FindStringSubmatch(removeWhitespace(text))
	return parts != nil && isInt64(parts[1])
}

// SplitList returns the items that Spring binds from a comma-separated string.
func SplitList(text string) []string {
	if text == "" {
		return nil
	}
	items := strings.Split(text, ",")
	for index, item := range items {
		items[index] = strings.TrimSpace(item)
	}
	return items
}

// HasPlaceholder reports whether text has a placeholder or an expression.
func HasPlaceholder(text string) bool {
	return strings.Contains(text, "{") && placeholderPattern.MatchString(text)
}

// IsOnlyPlaceholder reports whether nothing of text is known before the app starts.
func IsOnlyPlaceholder(text string) bool {
	return text != "" && placeholderPattern.ReplaceAllString(text, "") == ""
}

// IsResolvedAtStartup reports whether the app binds other text than this: it has a placeholder, or is encrypted.
func IsResolvedAtStartup(text string) bool {
	return HasPlaceholder(text) || encryptedPattern.MatchString(text)
}

// ListRequiredPlaceholders returns the name in each placeholder that has no default.
func ListRequiredPlaceholders(text string) []string {
	if !HasPlaceholder(text) {
		return nil
	}
	var names []string
	for _, span := range placeholderPattern.FindAllStringIndex(text, -1) {
		isEscaped := span[0] > 0 && text[span[0]-1] == '\\'
		name := text[span[0]+len("${") : span[1]-len("}")]
		if text[span[0]] == '$' && !isEscaped && !strings.ContainsAny(name, ":{") {
			names = append(names, name)
		}
	}
	return names
}

func isInt64(digits string) bool {
	_, err := strconv.ParseInt(digits, 10, 64)
	return err == nil
}

func removeWhitespace(text string) string { return strings.Join(strings.Fields(text), "") }
