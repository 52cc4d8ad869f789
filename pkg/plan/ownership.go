package plan

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/wording"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
)

// validateDesiredSecret rejects a name that is invalid, or that the tenant may not write.
func validateDesiredSecret(in Input, desired DesiredSecret, existing *secret.Observed) error {
	switch name := desired.Injection.Secret; {
	case existing == nil && len(validation.IsDNS1123Subdomain(name)) > 0:
		return usererror.New("%q cannot be the name of a Secret", name).
			Hint("shorten names.secret or the app's name: a name has at most %d characters", validation.DNS1123SubdomainMaxLength)
	case existing == nil:
		return nil
	case existing.Controller != "":
		return usererror.New("Secret %s is controlled by %s, which would undo any change", name, existing.Controller).
			Hint("delete the controlling object with --cascade=orphan, which keeps the Secret, then rerun with --adopt")
	case existing.Tenant != "" && (existing.Tenant != in.Snapshot.Tenant.Name || existing.App != desired.App):
		return usererror.New("Secret %s belongs to app %q of tenant %q", name, existing.App, existing.Tenant).
			Hint("give the tenants separate namespaces, or set a names.secret under which they do not collide")
	case existing.Tenant == "" && !in.Operation.Lifts(operation.GuardUnmanaged):
		return usererror.New("Secret %s exists and is not managed by tiersecret", name).
			Hint("adopt it with --adopt; `diff --adopt` shows what that would change")
	case existing.Immutable && existing.Hash != desired.Injection.Hash && !existing.Terminating:
		return usererror.New("Secret %s is immutable and holds another value", name).
			Hint("delete it, then rerun; if tiersecret created it, first exempt it from the mutating admission webhook " +
				"or policy that changed its data")
	default:
		return validateOtherKeys(in, desired, existing)
	}
}

// validateOtherKeys rejects a change to envFrom in a Secret with unmanaged keys, which would become variables or be
// lost.
func validateOtherKeys(in Input, desired DesiredSecret, existing *secret.Observed) error {
	projection := desired.Value.Projection
	if !projection.UsesEnvFrom() {
		return nil
	}
	unmanaged := *existing
	unmanaged.OtherKeys = slices.DeleteFunc(slices.Clone(existing.OtherKeys), func(key string) bool {
		return slices.Contains(projection.Variables, key)
	})
	if !in.getSecrets().HasUnmanagedKeys(&unmanaged) {
		return nil
	}
	return usererror.New("Secret %s has the other data keys %s, and with format env it can have only the variables of %s",
		existing.Name, wording.FormatList(unmanaged.OtherKeys), desired.App).
		Hint("add them to the tenant's document, or move them into another Secret")
}
