// Package detect infers the layout of a repository for the command init, and checks it by building.
package detect

import (
	"context"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// placeholderTenant is the tenant for the trial if neither the user nor the repository names one.
const placeholderTenant = "example"

// Proposal is a configuration that fits a repository.
type Proposal struct {
	// Tenants are those that have files, after the one that was requested.
	Tenants []TenantSettings
	// AppPath is relative to the repository, with forward slashes. It is empty if Helm locates the apps.
	AppPath string
	// Alternatives are other patterns that match workloads.
	Alternatives []string
	Helm         appdir.Helm
	// Apps is nil unless all apps share AppPath.
	Apps []string
	// Exclusions has the reason for each excluded app.
	Exclusions    map[string]string
	Overrides     map[string]appdir.Override
	WorkloadKinds []naming.WorkloadKind
	// Namespace is empty if the manifests agree with the default.
	Namespace string
}

// TenantSettings are a tenant with the settings in which it differs from the Proposal.
type TenantSettings struct {
	Name, Namespace string
	Apps            []string
}

// ListTenants returns the names of Tenants.
func (p *Proposal) ListTenants() []string {
	var names []string
	for _, tenant := range p.Tenants {
		names = append(names, tenant.Name)
	}
	return names
}

// Propose returns a configuration for the repository in root. tenant may be empty. It writes nothing.
func Propose(ctx context.Context, root, tenant string, kustomizeFlags []string) (*Proposal, error) {
	repo, err := appdir.OpenRepo(root)
	if err != nil {
		return nil, err
	}
	found := surveyRepository(repo)
	candidates := rankCandidates(found.units, tenant)
	if len(candidates) == 0 {
		return nil, usererror.New("found no workload, kustomization or chart in %s", repo.Root()).
			Hint("run init at the top of the repository that has the manifests")
	}
	proposal := found.proposeLayout(candidates, tenant)
	if err := newInference(found, proposal, root, kustomizeFlags).run(ctx); err != nil {
		return nil, err
	}
	return proposal, ctx.Err()
}
