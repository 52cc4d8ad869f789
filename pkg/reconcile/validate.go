package reconcile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
)

// validate applies the checks that need all plans together.
func (b *Batch) validate(earlier history) error {
	if len(earlier) > 0 {
		return cmp.Or(b.validateNoCollisions(), b.validateRolloutCount(earlier))
	}
	return cmp.Or(
		b.validateAllReviewed(),
		b.validateOnly(),
		b.validateOffboarded(),
		b.validateNoCollisions(),
		b.validateRolloutCount(earlier),
	)
}

func (b *Batch) validateAllReviewed() error {
	if b.request.Review != nil && len(b.Tenants) > 1 &&
		slices.ContainsFunc(b.Tenants, func(tenant *TenantPlan) bool { return tenant.Err != nil }) {
		return usererror.New("a saved plan applies to all of its tenants or to none, so nothing was written").
			Hint("fix the errors above, and make a new plan")
	}
	return nil
}

func (b *Batch) validateOnly() error {
	if b.request.Operation.Only == nil ||
		!slices.ContainsFunc(b.Tenants, func(tenant *TenantPlan) bool { return tenant.Err == nil }) {
		return nil
	}
	var knownApps []string
	for _, tenant := range b.Tenants {
		knownApps = append(knownApps, tenant.KnownApps...)
	}
	return b.request.Operation.ValidateOnly(knownApps)
}

// validateOffboarded rejects `prune TENANT --offboard APP`, which would remove the whole tenant.
func (b *Batch) validateOffboarded() error {
	if b.request.Operation.Kind != operation.Offboard || len(b.Tenants) == 1 {
		return nil
	}
	for _, tenant := range b.Tenants {
		if tenant.Err == nil && len(tenant.KnownApps) == 0 {
			return usererror.New("--offboard: tenant %q has no managed Secrets or published entries in namespace %q", tenant.Tenant.Name, tenant.Tenant.Namespace).
				Hint("leave it out; to name an app, use --only")
		}
	}
	return nil
}

func (b *Batch) validateNoCollisions() error {
	if len(b.Tenants) == 1 {
		return nil
	}
	type secretKey struct{ server, namespace, name string }
	secretOwners, resourceOwners := map[secretKey]string{}, map[string]string{}
	for _, tenant := range b.Tenants {
		name := tenant.Tenant.Name
		for _, change := range tenant.Plan.Secrets {
			if change.Injection.Secret == "" || tenant.Server == "" {
				continue
			}
			// Tenants whose fixed names collide would collide whenever they have equal values.
			key := secretKey{
				tenant.Server,
				tenant.Tenant.Namespace,
				tenant.Tenant.Names.FormatFixedName(name, change.App),
			}
			if owner := assignOwner(secretOwners, key, name); owner != name {
				return newCollisionError(
					owner, name, fmt.Sprintf("Secret %s/%s on %s", key.namespace, key.name, key.server),
				)
			}
		}
		for _, delivery := range tenant.Plan.Deliveries {
			for _, key := range delivery.ResourceKeys {
				if owner := assignOwner(resourceOwners, key, name); owner != name {
					return newCollisionError(owner, name, key)
				}
			}
		}
	}
	return nil
}

// assignOwner assigns key to tenant unless it has an owner, and returns its owner.
func assignOwner[K comparable](owners map[K]string, key K, tenant string) string {
	owners[key] = cmp.Or(owners[key], tenant)
	return owners[key]
}

func newCollisionError(first, second, resource string) error {
	return usererror.New("%s and %s would both write %s", first, second, resource).
		Hint("give each tenant its own namespace and apps directory, with {tenant} in the config")
}

// validateRolloutCount also counts the apps of earlier attempts, each once.
func (b *Batch) validateRolloutCount(earlier history) error {
	if b.request.Operation.MaxRollouts == nil {
		return nil
	}
	rolling := map[[2]string]bool{}
	add := func(p plan.Plan) {
		for _, app := range p.ListRollingApps() {
			rolling[[2]string{p.Subject.Tenant, app}] = true
		}
	}
	for _, tenant := range b.Tenants {
		add(tenant.Plan)
	}
	for _, attempts := range earlier {
		for _, attempt := range attempts {
			add(attempt.Plan)
		}
	}
	if limit := *b.request.Operation.MaxRollouts; len(rolling) > limit {
		return usererror.New("--max-rollouts is %d, and the number of apps that would roll out is %d", limit, len(rolling)).
			Hint("the report lists them; raise the limit, or proceed in parts with --only or fewer tenants")
	}
	return nil
}
