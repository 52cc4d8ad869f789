package report

import (
	"cmp"
	"io"
	"slices"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/metrics"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
)

// WritePrometheus writes the gauges of a status report.
func (r Report) WritePrometheus(out io.Writer) error {
	tenants := make([]metrics.Tenant, len(r.Tenants))
	for index, tenant := range r.Tenants {
		tenants[index] = metrics.Tenant{
			Name:      tenant.Tenant,
			IsFailing: tenant.Err != nil,
			IsFrozen:  tenant.Freeze != nil,
			HoldCount: len(tenant.Holds),
			Revision:  tenant.Revision,
			Verdict:   tenant.Verdict,
			IsRejected: slices.ContainsFunc(
				tenant.Status,
				func(app status.App) bool { return app.HasState(status.StateInvalid) },
			),
		}
		if tenant.AwaitsWave || slices.ContainsFunc(tenant.Status, status.App.IsUnapplied) {
			tenants[index].UnappliedSince = cmp.Or(tenant.SavedAt, time.Now()) // a file has no version time
		}
	}
	return metrics.WriteText(out, tenants)
}
