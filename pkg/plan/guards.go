package plan

import (
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/wording"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// Validate applies the guards that reject a plan as a likely accident. p must be the result of Compute for in.
func Validate(in Input, draft Draft, p Plan) error {
	guards := []func(Input, Plan) error{
		validateSecretsCurrent,
		validateProposal,
		validateVerifiable,
		validateBaseline,
		validateRollbackDelivered,
	}
	if in.Operation.Kind.FollowsSources() {
		guards = append(guards, validateDeliveredKnown)
	}
	if in.Resolution.DeliversEdits {
		guards = append(guards, validateNotEmptied, validateRemovals)
	}
	if in.Resolution.DeliversEdits && draft.ConfigConflict == nil {
		guards = append(guards, validateGroupsKept)
	}
	for _, guard := range append(guards, validateFixedNameUsers, validateCrashFixDelivered) {
		if err := guard(in, p); err != nil {
			return err
		}
	}
	return nil
}

// validateSecretsCurrent keeps a hash from being delivered before its Secret holds the value.
func validateSecretsCurrent(in Input, p Plan) error {
	if !in.Operation.Kind.RequiresCurrentSecrets() || in.Operation.Offline {
		return nil
	}
	var apps []string
	for _, change := range p.Secrets {
		if change.Injection.Secret != "" && !change.SecretIsCurrent {
			apps = append(apps, change.App)
		}
	}
	if len(apps) == 0 {
		return nil
	}
	return usererror.New("the Secrets of %s do not hold the source's value yet", wording.FormatList(apps)).
		Hint("run `%s` first, or the pods would roll out without their value; --offline is for previews", in.formatCommand("apply"))
}

// validateAppNames rejects a run in which an app disappears, a new one appears, and only the old one has a _perApp
// block.
func validateAppNames(in Input) error {
	if !in.Resolution.DeliversEdits || in.Operation.Kind == operation.Inspect ||
		in.Operation.Lifts(operation.GuardUnknownApps) {
		return nil
	}
	latest, isNamed := in.getLatest(), map[string]bool{}
	for _, tier := range in.Resolution.Tiers {
		if tier.Document == nil {
			continue
		}
		for _, app := range tier.Document.ListNamedApps() {
			isNamed[app] = true
		}
	}
	removedApps := slices.DeleteFunc(
		latest.ListApps(),
		func(app string) bool { return in.Snapshot.HasApp(app) || !isNamed[app] },
	)
	addedApps := slices.DeleteFunc(slices.Clone(in.Snapshot.Apps), func(app string) bool {
		return latest.HasApp(app) || isNamed[app] || in.getSecrets().GetCurrent(app) != nil || !in.hasConfig(app)
	})
	if len(removedApps) == 0 || len(addedApps) == 0 {
		return nil
	}
	return usererror.New("_perApp has a block for %s, which is no longer an app, and none for the new app %s, which would get only the common keys",
		wording.FormatList(removedApps), wording.FormatList(addedApps)).
		Hint("if the app was renamed, rename it in _perApp too; if the apps are unrelated, pass --allow-unknown-apps")
}

// validateDeliveredKnown rejects a run against a cluster that did not produce the delivered hashes:
// the context is wrong, or the cluster was rebuilt.
func validateDeliveredKnown(in Input, p Plan) error {
	if in.Operation.Lifts(operation.GuardConfig) || in.Operation.Offline || !in.Operation.Kind.WritesSecrets() {
		return nil
	}
	for index, delivery := range p.Deliveries {
		isChecked := in.Snapshot.IsNewTenant() || in.Snapshot.State.IsValid && delivery.Deploys
		if delivery.IdentifiesCluster || !isChecked || in.Snapshot.GetDeliveries() == nil {
			continue
		}
		if apps := listUnknownApps(in, p, delivery, in.Snapshot.GetDeliveries()[index]); len(apps) > 0 {
			return usererror.New("the manifests of %s refer to Secrets that namespace %s in context %s has no record of",
				wording.FormatList(apps), in.Snapshot.Tenant.Namespace, in.Snapshot.Context).
				Hint("check --context; if the cluster was rebuilt or the tenant has moved, run `%s` first", in.formatCommand("restore"))
		}
	}
	return nil
}

// listUnknownApps returns the apps whose delivered Secret the cluster has no record of, or none if it knows any app's.
func listUnknownApps(in Input, p Plan, delivery Delivery, carried snapshot.Delivery) []string {
	var apps []string
	for _, change := range p.Secrets {
		delivered := carried.Injections[change.App]
		isExpected := delivered == change.Injection && (!in.Snapshot.IsNewTenant() || !delivery.Deploys)
		if delivered.Hash == "" || isExpected {
			continue
		}
		_, isRecorded := in.Snapshot.State.Revisions.FindLast(func(revision state.Revision) bool {
			return revision.Apps[change.App].Secret == delivered.Secret
		})
		if isRecorded || in.getSecrets().Get(delivered.Secret) != nil {
			return nil
		}
		apps = append(apps, change.App)
	}
	return apps
}

// validateRollbackDelivered rejects a rollback that cannot reach a delivery through which the change went out.
func validateRollbackDelivered(in Input, p Plan) error {
	if in.Operation.Kind != operation.Rollback || len(p.Secrets) == 0 {
		return nil
	}
	deployed, _ := in.Resolution.Baseline.Revisions.Find(in.Resolution.Revision.Parent)
	reachedCount := 0
	for _, delivery := range p.Deliveries {
		if delivery.Deploys || len(delivery.Changes) > 0 {
			reachedCount++
		}
	}
	if reachedCount >= len(deployed.Deliveries) {
		return nil
	}
	return usererror.New("revision %d of %s was delivered through %s, and this run finds no injected manifests to change",
		deployed.Number, in.Snapshot.Tenant.Name, strings.Join(deployed.Deliveries, " and ")).
		Hint("run it in a clone of the tenant's repository, with the pipeline's config")
}

// validateCrashFixDelivered rejects --only-crashing where it cannot help: a crashing pod reads a new immutable Secret
// only once its template names it.
func validateCrashFixDelivered(in Input, p Plan) error {
	delivers := slices.ContainsFunc(
		p.Deliveries,
		func(delivery Delivery) bool { return delivery.Deploys || len(delivery.Changes) > 0 },
	)
	if in.Operation.Kind != operation.Heal || delivers {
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
