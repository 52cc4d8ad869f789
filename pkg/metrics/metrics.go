// Package metrics defines the gauges of a tenant, which the loop serves and `status -o prometheus` prints.
// Their only label is the tenant's name.
package metrics

import (
	"io"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"

	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// Tenant is the condition of one tenant.
type Tenant struct {
	Name string
	// UnappliedSince is zero if no change is known to be outstanding.
	UnappliedSince time.Time
	// IsRejected reports an invalid document or a guard, and IsFailing any other error.
	IsRejected, IsFailing bool
	IsFrozen              bool
	HoldCount             int
	Revision              int
	// Verdict is the result of state.State.GetVerdict.
	Verdict state.Verdict
}

type gauge struct {
	description *prometheus.Desc
	getValue    func(Tenant) float64
}

type collector struct {
	gauges      []gauge
	listTenants func() []Tenant
}

// NewCollector returns a collector that calls listTenants at each scrape, so a tenant that has left has no series.
func NewCollector(listTenants func() []Tenant) prometheus.Collector {
	describe := func(name, help string) *prometheus.Desc {
		return prometheus.NewDesc("tiersecret_"+name, help, []string{"tenant"}, nil)
	}
	return collector{listTenants: listTenants, gauges: []gauge{
		{
			describe(
				"unapplied_seconds",
				"Age of a change that is saved and not applied, whose wave has not passed, or whose sync Argo CD has deferred; else 0.",
			),
			computeUnappliedSeconds,
		},
		{
			describe("rejected", "1 if an invalid document or a guard blocks the tenant."),
			func(t Tenant) float64 { return ConvertBool(t.IsRejected) },
		},
		{
			describe("failing", "1 if the last read or write for the tenant failed."),
			func(t Tenant) float64 { return ConvertBool(t.IsFailing) },
		},
		{
			describe("change_failed", "1 if the pods failed with a change that is still live, or that is held."),
			func(t Tenant) float64 { return ConvertBool(t.Verdict == state.VerdictFailed) },
		},
		{
			describe("change_unverified", "1 if the pods were not seen to run a change or a rollback."),
			func(t Tenant) float64 { return ConvertBool(t.Verdict == state.VerdictUnverified) },
		},
		{
			describe("frozen", "1 if a freeze makes the tenant's edits and shared changes wait."),
			func(t Tenant) float64 { return ConvertBool(t.IsFrozen) },
		},
		{
			describe("holds", "Number of holds that keep a rollback in effect."),
			func(t Tenant) float64 { return float64(t.HoldCount) },
		},
		{
			describe("revision", "Number of the tenant's latest revision."),
			func(t Tenant) float64 { return float64(t.Revision) },
		},
	}}
}

func (c collector) Describe(descriptions chan<- *prometheus.Desc) {
	for _, gauge := range c.gauges {
		descriptions <- gauge.description
	}
}

func (c collector) Collect(samples chan<- prometheus.Metric) {
	for _, tenant := range c.listTenants() {
		for _, gauge := range c.gauges {
			samples <- prometheus.MustNewConstMetric(gauge.description, prometheus.GaugeValue, gauge.getValue(tenant), tenant.Name)
		}
	}
}

// computeUnappliedSeconds returns at least 1 for an outstanding change, even if AWS's clock is ahead of this one.
func computeUnappliedSeconds(tenant Tenant) float64 {
	if tenant.UnappliedSince.IsZero() {
		return 0
	}
	return max(time.Since(tenant.UnappliedSince).Round(time.Second).Seconds(), 1)
}

// ConvertBool returns the value of a boolean gauge.
func ConvertBool(isTrue bool) float64 {
	if isTrue {
		return 1
	}
	return 0
}

// WriteText writes the tenants' gauges in Prometheus' text format.
func WriteText(out io.Writer, tenants []Tenant) error {
	registry := prometheus.NewRegistry()
	registry.MustRegister(NewCollector(func() []Tenant { return tenants }))
	families, err := registry.Gather()
	for index := 0; index < len(families) && err == nil; index++ {
		_, err = expfmt.MetricFamilyToText(out, families[index])
	}
	return err
}
