package report

import (
	"encoding/json"
	"errors"
	"io"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/profile"
)

type jsonReport struct {
	Command    Command             `json:"command"`
	ReadOnly   bool                `json:"preview"`
	Tenants    []jsonTenant        `json:"tenants"`
	Comparison *profile.Comparison `json:"comparison,omitempty"`
	Summary    Totals              `json:"summary"`
	Errors     []jsonError         `json:"errors,omitempty"`
}

type jsonTenant struct {
	TenantReport
	Errors []jsonError `json:"errors,omitempty"`
}

type jsonError struct {
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
	// Finding is set for an error in a document or a value.
	Finding *document.Finding `json:"finding,omitempty"`
}

// WriteJSON prints one document, of the same shape for one tenant as for many.
func (r Report) WriteJSON(out io.Writer) error {
	output := jsonReport{
		Command:    r.Command,
		ReadOnly:   r.isReadOnly(),
		Tenants:    []jsonTenant{},
		Comparison: r.Comparison,
		Summary:    r.CountTotals(),
		Errors:     convertErrors(r.Err),
	}
	for _, tenant := range r.Tenants {
		output.Tenants = append(output.Tenants, jsonTenant{TenantReport: tenant, Errors: convertErrors(tenant.Err)})
	}
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(output)
}

func convertErrors(err error) []jsonError {
	var converted []jsonError
	for _, part := range usererror.Split(err) {
		entry := jsonError{Message: part.Error(), Hint: usererror.GetHint(part)}
		if found, isFinding := errors.AsType[document.FindingError](part); isFinding {
			entry.Finding = &found.Finding
		}
		converted = append(converted, entry)
	}
	return converted
}
