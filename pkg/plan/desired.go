package plan

import (
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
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
// A hash-suffixed name is normally not read before it is created, because a conflict reveals an unmanaged Secret.
// Metadata cannot show that admission changed the data, so a Secret is trusted only once a revision, which is recorded
// after the write is checked, has it.
func needsVerification(in Input, desired DesiredSecret) bool {
	name, op := desired.Injection.Secret, in.Operation
	existing := in.getSecrets().Get(name)
	switch {
	case name == "" || !readsNames(in):
		return false
	case existing == nil:
		return op.Retry != nil || op.IsPreview() && op.Kind.WritesSecrets() || in.isFixedName(desired.App, name)
	}
	isRecorded := existing.Format1 != nil ||
		in.Snapshot.State.Revisions.GetLatest().Apps[desired.App] == desired.Injection
	return !isRecorded || !existing.HasMetadata(getCustomMetadata(in))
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
