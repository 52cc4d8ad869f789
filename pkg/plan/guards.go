package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

// Validate applies the guards that reject a plan as a likely accident. p must be the result of Compute(in).
func Validate(in *Input, p Plan) error {
	if err := cmp.Or(validateSecretsCurrent(in, p), validateProposal(in, p), validateWatchable(in, p)); err != nil || in.Policy.Goal != GoalCurrent {
		return err
	}
	return cmp.Or(validateDeliveredKnown(in, p), validateNotEmptied(in, p), validateRemovals(in, p), validateGroupsKept(in, p), validateFixedNameUsers(in), validateCrashFixDelivered(in, p))
}

// validateSecretsCurrent keeps a hash from being delivered before its Secret holds the value.
func validateSecretsCurrent(in *Input, p Plan) error {
	var apps []string
	for _, change := range p.Secrets {
		if in.Policy.RequireCurrentSecrets && !in.Policy.Offline && change.Injection.Secret != "" && !change.SecretIsCurrent {
			apps = append(apps, change.App)
		}
	}
	if len(apps) == 0 {
		return nil
	}
	return usererror.New("the Secrets of %s do not hold the source's value yet", formatList(apps)).
		Hint("run `%s` first, or the pods would roll out without their value; --offline is for previews", in.Policy.FormatCommand("apply", in.Subject.Tenant))
}

// ValidateAppNames rejects a run in which an app disappears, a new one appears, and only the old one has a _perApp block.
func ValidateAppNames(in *Input) error {
	if in.Policy.AllowUnknownApps || in.Policy.Goal != GoalCurrent || !in.State.HasPayload {
		return nil
	}
	latest, namedApps := in.GetRevisions().GetLatest(), map[string]bool{}
	for _, tier := range in.Desired.Tiers {
		for _, app := range tier.NamedApps {
			namedApps[app] = true
		}
	}
	removedApps := slices.DeleteFunc(latest.ListApps(), func(app string) bool { return in.Desired.HasApp(app) || !namedApps[app] })
	addedApps := slices.DeleteFunc(slices.Clone(in.Desired.Apps), func(app string) bool {
		_, isRecorded := latest.Apps[app]
		return isRecorded || namedApps[app] || in.Secrets.GetCurrent(app) != nil || in.Desired.Values[app].Hash == ""
	})
	if len(removedApps) == 0 || len(addedApps) == 0 {
		return nil
	}
	return usererror.New("_perApp has a block for %s, which is no longer an app, and none for the new app %s, which would get only the common keys", formatList(removedApps), formatList(addedApps)).
		Hint("if the app was renamed, rename it in _perApp too; if the apps are unrelated, pass --allow-unknown-apps")
}

// validateDeliveredKnown rejects a run against a cluster that did not produce the delivered hashes: the context is wrong, or the cluster was rebuilt.
func validateDeliveredKnown(in *Input, p Plan) error {
	if in.Policy.Reconfigure || in.Policy.Offline || !in.Policy.WriteSecrets {
		return nil
	}
	isNewTenant := in.isNewTenant()
	for _, delivery := range in.Deliveries {
		if delivery.IdentifiesCluster || !isNewTenant && (!in.State.HasPayload || !in.State.IsValid || !delivery.Deploys) {
			continue
		}
		var unknownApps []string
		knownCount := 0
		for _, change := range p.Secrets {
			switch delivered := delivery.Delivered[change.App]; {
			case delivered.Hash == "" || delivered == change.Injection && (!isNewTenant || !delivery.Deploys):
			case in.isKnownInjection(change.App, delivered):
				knownCount++
			default:
				unknownApps = append(unknownApps, change.App)
			}
		}
		if len(unknownApps) > 0 && knownCount == 0 {
			return usererror.New("the manifests of %s refer to Secrets that namespace %s in context %s has no record of", formatList(unknownApps), in.Subject.Namespace, in.Subject.Context).
				Hint("check --context; if the cluster was rebuilt or the tenant has moved, run `%s` first", in.Policy.FormatCommand("restore", in.Subject.Tenant))
		}
	}
	return nil
}

func (in *Input) isKnownInjection(app string, injection naming.Injection) bool {
	return in.Secrets.Get(injection.Secret) != nil ||
		slices.ContainsFunc(in.State.Revisions, func(revision state.Revision) bool { return revision.Apps[app].Secret == injection.Secret })
}

// validateFixedNameUsers rejects moving an app off its fixed-name Secret while a workload that will not follow reads it.
func validateFixedNameUsers(in *Input) error {
	if len(in.Workloads) == 0 {
		return nil
	}
	for _, app := range in.ListAppsLeavingFixedName() {
		name := in.Secrets.GetCurrent(app).Name
		users := slices.DeleteFunc(slices.Clone(in.Workloads), func(workload workloadstate.Object) bool { return !slices.Contains(workload.Secrets, name) })
		for _, workload := range users {
			if !in.isAppWorkload(app, name, workload, users) {
				return usererror.New("%s reads Secret %s and is not in the manifests of %s, so it would keep the old value when the new one goes to an immutable Secret", workload.Ref, name, app).
					Hint("move that workload into the app's manifests, or keep the fixed name with `appOverrides: {%s: {immutable: false}}`", app)
			}
		}
	}
	return nil
}

func (in *Input) isAppWorkload(app, secretName string, workload workloadstate.Object, users []workloadstate.Object) bool {
	isInjected := func(candidate workloadstate.Object) bool {
		return candidate.Annotations[in.Desired.Config.Names.Annotation] != "" &&
			(candidate.Annotations[naming.FormatAnnotation] != "" || slices.ContainsFunc(candidate.Variables, func(variable workloadstate.Variable) bool { return variable.Secret == secretName }))
	}
	isInManifests := slices.ContainsFunc(in.Deliveries, func(delivery Delivery) bool { return slices.Contains(delivery.Workloads[app], workload.Name) })
	return isInManifests || isInjected(workload) || workload.Name == app || workload.Name == in.Subject.Tenant+"-"+app ||
		workload.Application != "" && slices.ContainsFunc(users, func(other workloadstate.Object) bool {
			return other.Application == workload.Application && isInjected(other)
		})
}

// validateCrashFixDelivered rejects --only-crashing where it cannot help: a crashing pod reads a new immutable Secret only once its template names it.
func validateCrashFixDelivered(in *Input, p Plan) error {
	if !in.Policy.OnlyCrashing || slices.ContainsFunc(in.Deliveries, func(delivery Delivery) bool { return delivery.Deploys || len(delivery.Changes) > 0 }) {
		return nil
	}
	for _, change := range p.Secrets {
		if change.Write != nil && change.Write.Immutable {
			return usererror.New("the new value of %s goes to an immutable Secret, which its pods read only once its hash is delivered", change.App).
				Hint("run `sync --only-crashing` in the tenant's repository, or use the Argo CD plugin; `immutable: false` updates Secrets in place")
		}
	}
	return nil
}

// formatList joins the first few names, and counts the rest.
func formatList(names []string) string {
	const maxShown = 5
	if len(names) > maxShown {
		names = append(names[:maxShown:maxShown], fmt.Sprintf("%d more", len(names)-maxShown))
	}
	return strings.Join(names, ", ")
}
