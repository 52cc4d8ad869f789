package plan

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

// listAppsLeavingFixedName returns the apps whose value moves from a fixed-name Secret to an immutable one.
func listAppsLeavingFixedName(in Input, changes []SecretChange) []string {
	if !in.Operation.Kind.WritesSecrets() || in.Operation.Kind == operation.Restore {
		return nil
	}
	var apps []string
	for _, change := range changes {
		current, name := in.getSecrets().GetCurrent(change.App), change.Injection.Secret
		if current != nil && name != "" && name != current.Name && in.isFixedName(change.App, current.Name) {
			apps = append(apps, change.App)
		}
	}
	return apps
}

// listFixedNameUsers lists the workloads if an app leaves its fixed name.
func listFixedNameUsers(in Input, changes []SecretChange) snapshot.Listing {
	if len(listAppsLeavingFixedName(in, changes)) == 0 {
		return snapshot.Listing{}
	}
	return in.Snapshot.ListObjects(workloadstate.ListWorkloadKinds()...)
}

// validateFixedNameUsers rejects moving an app off its fixed-name Secret while a workload that will not follow reads
// it. It tolerates a missing permission, because the role for apply does not include listing workloads.
func validateFixedNameUsers(in Input, p Plan) error {
	listing := listFixedNameUsers(in, p.Secrets)
	if listing.Err != nil && !listing.IsForbidden {
		return listing.Err
	}
	for _, app := range listAppsLeavingFixedName(in, p.Secrets) {
		name := in.getSecrets().GetCurrent(app).Name
		users := slices.DeleteFunc(slices.Clone(listing.Objects), func(workload workloadstate.Object) bool {
			return !slices.Contains(workload.Secrets, name)
		})
		for _, workload := range users {
			if !isAppWorkload(in, app, workload, users) {
				return usererror.New("%s reads Secret %s and is not in the manifests of %s, so it would keep the old value "+
					"when the new one goes to an immutable Secret", workload.Ref, name, app).
					Hint("move that workload into the app's manifests, or keep the fixed name with `appOverrides: {%s: {immutable: false}}`", app)
			}
		}
	}
	return nil
}

// isAppWorkload reports whether workload, which is one of the users of the app's Secret, follows the app's injection.
func isAppWorkload(in Input, app string, workload workloadstate.Object, users []workloadstate.Object) bool {
	tenant, secretName := in.Snapshot.Tenant, in.getSecrets().GetCurrent(app).Name
	isInjected := func(candidate workloadstate.Object) bool {
		hasVariable := slices.ContainsFunc(
			candidate.Variables,
			func(variable workloadstate.Variable) bool { return variable.Secret == secretName },
		)
		return candidate.Annotations[tenant.Names.Annotation] != "" &&
			(hasVariable || candidate.Annotations[naming.FormatAnnotation] != "")
	}
	isNamedAfterApp := workload.Name == app || workload.Name == tenant.Name+"-"+app
	sharesApplication := workload.Application != "" &&
		slices.ContainsFunc(users, func(other workloadstate.Object) bool {
			return other.Application == workload.Application && isInjected(other)
		})
	return isInjected(workload) || isNamedAfterApp || sharesApplication ||
		slices.Contains(in.Snapshot.ListManifestWorkloads(app), workload.Name)
}
