package source

import (
	"path"
	"slices"
	"strings"
)

const (
	arnPrefix = "arn:"
	// arnSuffixLength is that of the hyphen and the six random characters that end a secret's complete ARN.
	arnSuffixLength = 7
)

// splitARN returns the parts of arn:PARTITION:SERVICE:REGION:ACCOUNT:RESOURCE.
func splitARN(name string) (region, resource string, isARN bool) {
	const fieldCount = 6
	fields := strings.SplitN(name, ":", fieldCount)
	if !strings.HasPrefix(name, arnPrefix) || len(fields) < fieldCount {
		return "", name, false
	}
	return fields[3], fields[5], true
}

// ListAliases returns the source by each name that it may have, with only Kind and Name. Two Refs to one source share
// an alias. The converse does not hold: aliases ignore the account and the region, and a secret's ARN may be complete
// or partial.
func (r Ref) ListAliases() []Ref {
	_, name, isARN := splitARN(r.Name)
	if isARN {
		name = strings.TrimPrefix(strings.TrimPrefix(name, "secret:"), "parameter/")
	}
	if r.Kind == ParameterStore {
		name = strings.TrimPrefix(name, "/")
	}
	aliases := []Ref{{Kind: r.Kind, Name: name}}
	suffixIndex := len(name) - arnSuffixLength
	if isARN && r.Kind == SecretsManager && suffixIndex > 0 && name[suffixIndex] == '-' {
		aliases = append(aliases, Ref{Kind: r.Kind, Name: name[:suffixIndex]})
	}
	return aliases
}

// HasName reports whether name, a result of Version.GetName, may be that of the source.
func (r Ref) HasName(name string) bool {
	named, err := Parse(name)
	if err != nil || !r.IsAWS() {
		return err == nil && named.Kind == r.Kind && path.Clean(named.Name) == path.Clean(r.Name)
	}
	return slices.Contains(r.ListAliases(), named.ListAliases()[0])
}
