package document_test

import (
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/test/sample"
)

// BenchmarkParseAndResolve measures the work of an idle run for one tenant.
// A dotted key takes the slower path that flattens the value.
func BenchmarkParseAndResolve(b *testing.B) {
	tenant := sample.Tenant{Name: "tenant-a", AppCount: sample.DefaultAppCount}
	text, apps := tenant.RenderDocument(), tenant.ListApps()
	for _, input := range []struct{ name, text string }{{"sample", text}, {"dotted key", `{"logging.level.root":"info",` + text[1:]}} {
		b.Run(input.name, func(b *testing.B) {
			for b.Loop() {
				tier := document.Tier{Document: document.Parse("tier", sensitive.New([]byte(input.text)))}
				_, findings := (document.Stack{Tiers: []document.Tier{tier}, Apps: apps}).Resolve()
				if findings.Err() != nil {
					b.Fatal(findings.Err())
				}
			}
		})
	}
}
