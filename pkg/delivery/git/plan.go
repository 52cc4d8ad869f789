package git

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/gitrepo"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/stamp"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
)

const name = "git"

func (t *target) Plan(ctx context.Context, request delivery.Request) (plan.Delivery, error) {
	if t.Mode == ModeEdit || t.Mode == ModeCommit {
		return t.planEdits(ctx, request)
	}
	if !request.ReadDelivered && !t.commitsFor(t.tenant) {
		return plan.Delivery{Name: name}, nil
	}
	observed := t.readInjections(request)
	isInjected := slices.ContainsFunc(slices.Collect(maps.Values(observed.Delivered)), func(injection naming.Injection) bool { return injection.Secret != "" })
	switch {
	case !t.commitsFor(t.tenant) || !isInjected:
		return observed, nil
	case t.checkoutErr != nil:
		return observed, t.checkoutErr
	default:
		return t.planEdits(ctx, request)
	}
}

// readInjections omits an app whose files cannot be read as manifests, because it is delivered some other way.
func (t *target) readInjections(request delivery.Request) plan.Delivery {
	requests := t.newRequests(t.apps, request.Specs)
	observations, errs := t.getPlanner(t.getRoot()).Observe(requests)
	observed := newPlan(name)
	t.observations = map[string]stamp.Observation{}
	for index, observation := range observations {
		if errs[index] != nil {
			continue
		}
		spec := requests[index].Spec
		t.observations[spec.App] = observation
		if observed.Workloads[spec.App] = observation.Workloads; t.tenant.ArgoCD != nil {
			continue // the plugin replaces whatever injection the files have
		}
		observed.Delivered[spec.App] = observation.Injection
		if t.policy.Adopt && t.policy.Preview && observation.HasWorkload && observation.Injection != (naming.Injection{Secret: spec.Secret, Hash: spec.Hash}) {
			observed.Rollouts[spec.App] = true
		}
	}
	return observed
}

func newPlan(name string) plan.Delivery {
	return plan.Delivery{
		Name: name, Delivered: map[string]naming.Injection{}, Workloads: map[string][]string{}, Rollouts: map[string]bool{}, FirstDeliveries: map[string]bool{},
	}
}

func (t *target) planEdits(ctx context.Context, request delivery.Request) (plan.Delivery, error) {
	planned, root := newPlan(name), t.getRoot()
	if t.checkout != nil {
		// Each branch is a delivery of its own: one that lags behind another has not been reverted.
		planned.Name, planned.Deploys = name+":"+t.checkout.Target.Branch, !t.NoPush
		if removed := t.checkout.FindUncommittedRemoval(gitrepo.ResolvePath(t.tenant.AppsDir)); removed != "" {
			return planned, usererror.New("%s is removed here, but not in any commit, so it is still deployed", appdir.FormatRelative(root, removed)).
				Hint("commit and push its removal, or restore it, then run the command again")
		}
		if err := t.validateCommittable(ctx, request.Specs); err != nil {
			return planned, err
		}
		if t.checkout.DroppedLocalCommits {
			planned.Warnings = append(planned.Warnings, "the unpushed commit of an earlier `sync --no-push` is replaced by this run's")
		}
	} else if t.policy.Offline && !t.policy.Preview {
		planned.Warnings = append(planned.Warnings, "with --offline, nothing checks that the Secrets hold these hashes: run apply before pushing them")
	}
	if t.apps == nil {
		return planned, t.newNoDirectoryError()
	}
	edits, errs := t.planAppEdits(ctx, root, request.Specs)
	t.isolateCopiedApps(request.Specs, edits, errs)
	if err := errors.Join(errs...); err != nil {
		return planned, err
	}
	t.edits = edits
	for index, edit := range t.edits {
		if spec := request.Specs[index]; t.rejectedApps[spec.App] == nil {
			addEdit(&planned, root, spec, edit)
		}
	}
	if planned.Branch = t.CreateBranch; planned.Branch != "" {
		planned.Delivered = t.readInjections(request).Delivered // the edits start from the branch, but the base is what is deployed
	}
	return planned, nil
}

func addEdit(planned *plan.Delivery, root string, spec naming.InjectionSpec, edit stamp.Edit) {
	change := plan.DeliveryChange{
		ID: plan.ChangeID{Kind: plan.KindEdit, Name: edit.App}, Action: string(edit.Action), Note: edit.Note,
		Injection: naming.Injection{Secret: spec.Secret, Hash: spec.Hash},
	}
	for _, file := range edit.Files {
		fileEdit := plan.FileEdit{Path: appdir.FormatRelative(root, file.Path)}
		for _, line := range file.Lines {
			fileEdit.Lines = append(fileEdit.Lines, plan.Line(line))
		}
		change.Files, planned.ResourceKeys = append(change.Files, fileEdit), append(planned.ResourceKeys, file.Path)
	}
	planned.Changes = append(planned.Changes, change)
	planned.Delivered[edit.App], planned.Workloads[edit.App] = edit.Observed.Injection, edit.Observed.Workloads
	planned.Rollouts[edit.App], planned.FirstDeliveries[edit.App] = edit.Action != stamp.ActionNone, edit.Action == stamp.ActionInject
}
