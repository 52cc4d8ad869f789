package metrics_test

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tiersecret/kubectl-tiersecret/pkg/metrics"
)

func TestWriteText(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		now := time.Now()
		for name, test := range map[string]struct {
			tenant metrics.Tenant
			// expected has the gauges that are not 0.
			expected map[string]string
		}{
			"idle":     {},
			"rejected": {metrics.Tenant{IsRejected: true}, map[string]string{"rejected": "1"}},
			"failing":  {metrics.Tenant{IsFailing: true}, map[string]string{"failing": "1"}},
			"held": {
				metrics.Tenant{HoldCount: 2, Revision: 7},
				map[string]string{"holds": "2", "revision": "7"},
			},
			"unapplied": {
				metrics.Tenant{UnappliedSince: now.Add(-89600 * time.Millisecond)},
				map[string]string{"unapplied_seconds": "90"},
			},
			"clock-skew": {
				metrics.Tenant{UnappliedSince: now.Add(time.Minute)},
				map[string]string{"unapplied_seconds": "1"},
			},
		} {
			test.tenant.Name = name
			var output strings.Builder
			if err := metrics.WriteText(&output, []metrics.Tenant{{Name: "other"}, test.tenant}); err != nil {
				t.Fatal(err)
			}
			for _, gauge := range []string{"unapplied_seconds", "rejected", "failing", "holds", "revision"} {
				line := fmt.Sprintf("tiersecret_%s{tenant=%q} %s\n", gauge, name, cmp.Or(test.expected[gauge], "0"))
				if !strings.Contains(output.String(), line) {
					t.Errorf("the line %q is not in:\n%s", line, &output)
				}
			}
		}
	})
}

func TestWriteTextReturnsTheWritersError(t *testing.T) {
	reader, writer := io.Pipe()
	_ = reader.Close()
	if err := metrics.WriteText(writer, []metrics.Tenant{{Name: "a"}}); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got error %v, expected %v", err, io.ErrClosedPipe)
	}
}

func TestCollectorListsTheTenantsAtEachScrape(t *testing.T) {
	var tenants []metrics.Tenant
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(metrics.NewCollector(func() []metrics.Tenant { return tenants }))
	for _, tenants = range [][]metrics.Tenant{{{Name: "a"}, {Name: "b"}}, {{Name: "b"}}} {
		families, err := registry.Gather()
		if err != nil || len(families) == 0 {
			t.Fatalf("got %d gauges and error %v", len(families), err)
		}
		for _, family := range families {
			if actual := len(family.GetMetric()); actual != len(tenants) {
				t.Errorf("%s has %d series, expected %d", family.GetName(), actual, len(tenants))
			}
		}
	}
}
