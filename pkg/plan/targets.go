package plan

import (
	"maps"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
)

// SelectTargets returns the Secret that each selected app should have, sorted by app.
func (in *Input) SelectTargets() []Target {
	targets := make([]Target, 0, len(in.Desired.Values))
	for _, app := range slices.Sorted(maps.Keys(in.Desired.Values)) {
		if in.Policy.Selects(app) {
			value := in.Desired.Values[app]
			targets = append(targets, Target{App: app, Value: value, Injection: naming.Injection{Secret: in.selectSecretName(app, value.Hash), Hash: value.Hash}})
		}
	}
	return targets
}

// ListDeliverableTargets returns the targets whose Secret will hold its value once the plan is applied.
func (in *Input) ListDeliverableTargets() []Target {
	return slices.DeleteFunc(in.SelectTargets(), in.isSkipped)
}

// isSkipped reports whether Policy.OnlyCrashing excludes the target, because writing it could undo a pinned run.
func (in *Input) isSkipped(target Target) bool {
	current := in.Secrets.GetCurrent(target.App)
	isCurrent := current != nil && current.Name == target.Injection.Secret && current.Hash == target.Injection.Hash
	return in.Policy.OnlyCrashing && !isCurrent && !in.hasNewerVersion(current)
}

// BuildSpecs returns the injection that each target needs in its app's manifests.
func (in *Input) BuildSpecs(targets []Target) []naming.InjectionSpec {
	formerSchemes := in.ListFormerSchemes()
	specs := make([]naming.InjectionSpec, len(targets))
	for index, target := range targets {
		specs[index] = naming.InjectionSpec{
			Scheme: in.Desired.Config.Names, FormerSchemes: formerSchemes, Tenant: in.Subject.Tenant, Namespace: in.Subject.Namespace,
			App: target.App, Secret: target.Injection.Secret, Hash: target.Injection.Hash, Projection: in.getProjection(target),
		}
	}
	return specs
}

// getProjection returns the projection of the target's hash. If only a retained Secret has the value, it is that Secret's.
func (in *Input) getProjection(target Target) naming.Projection {
	if existing := in.Secrets.Get(target.Injection.Secret); target.Value.IsEmpty() && existing != nil {
		return existing.Value.Projection
	}
	return target.Value.Projection
}

// selectSecretName implements lazy migration: a name that already stands for the hash is kept, so nothing rolls out.
func (in *Input) selectSecretName(app, hash string) string {
	names, tenant := in.Desired.Config.Names, in.Subject.Tenant
	if name, isFixed := in.Desired.SecretNames[app]; isFixed || hash == "" {
		return name
	}
	if !in.Desired.Config.IsImmutable(app) {
		return names.FormatFixedName(tenant, app)
	}
	if name := in.findExistingName(app, hash); name != "" {
		return name
	}
	name := names.FormatImmutableName(tenant, app, hash)
	if existing := in.Secrets.Get(name); existing != nil && existing.RecordedHash == hash && existing.Hash == "" {
		// names.key has changed, and a key cannot be added to an immutable Secret.
		return names.FormatImmutableName(tenant, app, sensitive.New([]byte(names.Key+"="+hash)).Hash())
	}
	return name
}

func (in *Input) findExistingName(app, hash string) string {
	names, tenant := in.Desired.Config.Names, in.Subject.Tenant
	schemeChanged := in.hasSchemeChanged()
	for _, existing := range in.Secrets.byApp[app] {
		isDrifted := existing.RecordedHash == hash && !existing.Immutable && !schemeChanged
		if (existing.Hash == hash && existing.RecordedHash == hash || isDrifted) && names.Owns(tenant, app, existing.Name) {
			return existing.Name
		}
	}
	if unmanaged := in.findUnmanagedFixedSecret(app); unmanaged != nil && (unmanaged.Hash == hash || !in.Policy.Adopt) {
		return unmanaged.Name // to be adopted, or to be rejected
	}
	// The Secret is missing, or the run is offline.
	for _, injection := range append(in.listDelivered(app), in.State.Revisions.GetLatest().Apps[app]) {
		if injection.Hash == hash && !schemeChanged && names.Owns(tenant, app, injection.Secret) && in.Secrets.Get(injection.Secret) == nil {
			return injection.Secret
		}
	}
	return ""
}

// findUnmanagedFixedSecret returns the Secret that another tool keeps under the fixed name of an app that has none of its own.
func (in *Input) findUnmanagedFixedSecret(app string) *secret.Observed {
	if in.Secrets.GetCurrent(app) != nil {
		return nil
	}
	return in.Secrets.Get(in.Desired.Config.Names.FormatFixedName(in.Subject.Tenant, app))
}

// listDelivered returns the app's injection in each delivery that has one.
func (in *Input) listDelivered(app string) []naming.Injection {
	var injections []naming.Injection
	for _, delivery := range in.Deliveries {
		if injection := delivery.Delivered[app]; injection.Secret != "" {
			injections = append(injections, injection)
		}
	}
	return injections
}

// ListAppsLeavingFixedName returns the apps whose value moves from a fixed-name Secret to an immutable one.
func (in *Input) ListAppsLeavingFixedName() []string {
	var apps []string
	for _, target := range in.SelectTargets() {
		current := in.Secrets.GetCurrent(target.App)
		if current != nil && target.Injection.Secret != "" && target.Injection.Secret != current.Name && in.isFixedName(target.App, current.Name) {
			apps = append(apps, target.App)
		}
	}
	return apps
}

func (in *Input) isFixedName(app, name string) bool {
	return name == in.Desired.Config.Names.FormatFixedName(in.Subject.Tenant, app)
}
