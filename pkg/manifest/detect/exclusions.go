package detect

import (
	"errors"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/stamp"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
)

// ExcludeUnrelatedApps excludes each app that cannot use a Secret of any tenant, unless no app would be left.
// It returns the results of the others.
func (p *Proposal) ExcludeUnrelatedApps(results []Result) []Result {
	isRelated := map[string]bool{}
	for _, result := range results {
		if result.explainUnrelated() == "" {
			isRelated[result.App] = true
		}
	}
	if len(isRelated) == 0 {
		return results
	}
	return slices.DeleteFunc(results, func(result Result) bool {
		if !isRelated[result.App] {
			p.Exclusions[result.App] = result.explainUnrelated()
		}
		return !isRelated[result.App]
	})
}

// explainUnrelated returns why the app cannot use the tenant's Secret, or "".
func (r Result) explainUnrelated() string {
	switch {
	case r.Note == stamp.NoWorkloadNote:
		return "it has no workload"
	case errors.Is(r.Err, workload.ErrOtherNamespace):
		return "it is deployed to another namespace than the tenant's, so it needs a tenant with that namespace"
	default:
		return ""
	}
}
