package report

import (
	"encoding/json"
	"io"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

type jsonReport struct {
	Command  Command      `json:"command"`
	ReadOnly bool         `json:"preview"`
	Tenants  []jsonTenant `json:"tenants"`
	Summary  Totals       `json:"summary"`
	Errors   []jsonError  `json:"errors,omitempty"`
}

type jsonTenant struct {
	TenantReport
	Errors []jsonError `json:"errors,omitempty"`
}

type jsonError struct {
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
}

// WriteJSON prints one document, of the same shape for one tenant as for many.
func (r Report) WriteJSON(out io.Writer) error {
	document := jsonReport{
		Command:  r.Command,
		ReadOnly: r.isReadOnly(),
		Tenants:  []jsonTenant{},
		Summary:  r.CountTotals(),
		Errors:   convertErrors(r.Err),
	}
	for _, tenant := range r.Tenants {
		document.Tenants = append(document.Tenants, jsonTenant{TenantReport: tenant, Errors: convertErrors(tenant.Err)})
	}
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}

func convertErrors(err error) []jsonError {
	var converted []jsonError
	for _, part := range usererror.Split(err) {
		converted = append(converted, jsonError{Message: part.Error(), Hint: usererror.GetHint(part)})
	}
	return converted
}
