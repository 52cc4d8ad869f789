package check

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/suggest"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

// The codes of errors. They are stable.
const (
	CodeTypeChanged      = "type-changed"
	CodeOtherTenant      = "other-tenant"
	CodeSchema           = "schema"
	CodeKeyMisspelled    = "key-misspelled"
	CodeSpringType       = "spring-type"
	CodeSpringRemoved    = "spring-removed"
	CodeNotUnique        = "not-unique"
	CodeVariableReserved = "variable-reserved"
)

// The codes of warnings. They are stable.
const (
	CodeValueEmptied          = "value-emptied"
	CodeKeyRenamed            = "key-renamed"
	CodeSpringDeprecated      = "spring-deprecated"
	CodePlaceholderUnresolved = "placeholder-unresolved"
)

// ListErrorCodes returns the codes that --allow accepts.
func ListErrorCodes() []string {
	return []string{
		CodeKeyMisspelled,
		CodeNotUnique,
		CodeOtherTenant,
		CodeSchema,
		CodeSpringRemoved,
		CodeSpringType,
		CodeTypeChanged,
		CodeVariableReserved,
	}
}

// ValidateAllowedCodes rejects a code that --allow does not accept.
func ValidateAllowedCodes(codes []string) error {
	for _, code := range codes {
		if !slices.Contains(ListErrorCodes(), code) {
			return usererror.New("--allow %q is not the code of a check that can be lifted", code).
				Hint("%s", suggest.FormatNearest(code, ListErrorCodes()))
		}
	}
	return nil
}
