package plan

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

func selectDesiredSecret(in Input, app string, schemeChanged bool) DesiredSecret {
	value := in.Resolution.Values[app]
	injection := naming.Injection{Secret: selectSecretName(in, app, value.Hash, schemeChanged), Hash: value.Hash}
	desired := DesiredSecret{App: app, Value: value, Injection: injection}
	if needsVerification(in, desired) {
		in.Snapshot.GetSecret(injection.Secret)
	}
	return desired
}

// readsNames reports whether Secrets are read by name, which finds those that lack the tenant's labels.
func readsNames(in Input) bool {
	return in.Operation.Kind != operation.Inspect && in.Operation.Kind != operation.Prune
}

// needsVerification reports whether the list's metadata is not enough to plan the desired Secret.
//
// Metadata cannot show that admission changed the data. So a Secret is trusted only if this run writes it, because each
// write is checked, or if the latest revision has it, which is recorded after that check.
func needsVerification(in Input, desired DesiredSecret) bool {
	name := desired.Injection.Secret
	existing := in.getSecrets().Get(name)
	switch {
	case name == "" || !readsNames(in):
		return false
	case existing == nil:
		return mayBeUnlisted(in, desired)
	}
	isRecorded := existing.Format1 != nil ||
		in.Snapshot.State.Revisions.GetLatest().Apps[desired.App] == desired.Injection
	isRetained := existing.Immutable && existing != in.getSecrets().GetCurrent(desired.App)
	isWritten := isRetained && in.Operation.Kind.WritesSecrets() && in.Operation.Mode == operation.ModeApply
	return !isRecorded && !isWritten || !existing.HasMetadata(getCustomMetadata(in))
}

// mayBeUnlisted reports whether to look for the desired Secret among those that lack the tenant's labels.
//
// A run does not read a hash-suffixed name before it creates it, because a conflict reveals such a Secret. A preview
// creates nothing, so it reads the name, unless it is of a value that is new to an app that has a Secret.
func mayBeUnlisted(in Input, desired DesiredSecret) bool {
	name, op := desired.Injection.Secret, in.Operation
	if op.Retry != nil || in.isFixedName(desired.App, name) {
		return true
	}
	hasName := func(revision state.Revision) bool { return revision.Apps[desired.App].Secret == name }
	revisions := in.Snapshot.State.Revisions
	isNewValue := in.getSecrets().GetCurrent(desired.App) != nil && len(revisions) > 0 &&
		!slices.ContainsFunc(revisions, hasName)
	return op.IsPreview() && op.Kind.WritesSecrets() && !isNewValue
}

func getCustomMetadata(in Input) secret.CustomMetadata {
	return secret.CustomMetadata{
		Labels:      in.Snapshot.Tenant.SecretLabels,
		Annotations: in.Snapshot.Tenant.SecretAnnotations,
	}
}

// selectSecretName implements lazy migration: a name that already stands for the hash is kept, so nothing rolls out.
func selectSecretName(in Input, app, hash string, schemeChanged bool) string {
	names, tenant := in.Snapshot.Tenant.Names, in.Snapshot.Tenant.Name
	if name, isDelivered := in.Resolution.SecretNames[app]; isDelivered || hash == "" {
		return name
	}
	if !in.Resolution.Config.IsImmutable(app) {
		return names.FormatFixedName(tenant, app)
	}
	if name := findExistingName(in, app, hash, schemeChanged); name != "" {
		return name
	}
	name := names.FormatImmutableName(tenant, app, hash)
	if existing := in.getSecrets().Get(name); existing != nil && existing.RecordedHash == hash && existing.Hash == "" {
		// names.key has changed, and a key cannot be added to an immutable Secret.
		return names.FormatImmutableName(tenant, app, sensitive.New([]byte(names.Key+"="+hash)).Hash())
	}
	return name
}

func findExistingName(in Input, app, hash string, schemeChanged bool) string {
	names, tenant, secrets := in.Snapshot.Tenant.Names, in.Snapshot.Tenant.Name, in.getSecrets()
	for _, existing := range secrets.List(app) {
		isRepairable := !existing.Immutable && !schemeChanged
		if existing.RecordedHash == hash && (existing.Hash == hash || isRepairable) &&
			names.Owns(tenant, app, existing.Name) {
			return existing.Name
		}
	}
	candidates := []naming.Injection{in.getLatest().Apps[app]}
	if secrets.GetCurrent(app) == nil { // it is new or lost, or the run is offline
		unmanaged := findUnmanagedSecret(in, names.FormatFixedName(tenant, app))
		if unmanaged != nil && (unmanaged.Hash == hash || !in.Operation.Lifts(operation.GuardUnmanaged)) {
			return unmanaged.Name // to be adopted, or to be rejected
		}
		candidates = append(in.Snapshot.ListDelivered(app), candidates...)
	}
	for _, injection := range candidates {
		isMissing := secrets.Get(injection.Secret) == nil
		if injection.Hash == hash && !schemeChanged && isMissing && names.Owns(tenant, app, injection.Secret) {
			return injection.Secret
		}
	}
	return ""
}

func findUnmanagedSecret(in Input, name string) *secret.Observed {
	if readsNames(in) {
		return in.Snapshot.GetSecret(name)
	}
	return in.getSecrets().Get(name)
}
