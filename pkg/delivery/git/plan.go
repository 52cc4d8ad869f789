package git

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/stamp"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
)

func (o *observation) Plan(ctx context.Context, request delivery.Request) (plan.Delivery, error) {
	if o.editsFiles() {
		return o.planEdits(ctx, request)
	}
	if o.session.Mode == ModeRead {
		return o.planNoEdits(request)
	}
	committing := o
	if o.tenant.ArgoCD != nil { // the files can have an outdated injection, so only the state tells that both are in use
		isThisDelivery := func(recorded string) bool { return strings.HasPrefix(recorded, name+":") }
		if !slices.ContainsFunc(request.Recorded.Revisions.GetLatest().Deliveries, isThisDelivery) {
			return plan.Delivery{Name: name}, nil
		}
		var err error
		if committing, err = o.session.read(ctx, o.tenant, true); err != nil {
			return plan.Delivery{}, err
		}
	}
	observations := slices.Collect(maps.Values(committing.readWorkTree(request.Specs)))
	switch {
	case !slices.ContainsFunc(observations, func(observed stamp.Observation) bool { return observed.Injection.Secret != "" }):
		return plan.Delivery{Name: name}, nil
	case committing.checkoutErr != nil:
		return plan.Delivery{}, committing.checkoutErr
	default:
		return committing.planEdits(ctx, request)
	}
}

// planNoEdits rejects a format or a file that is certain to conflict with an app's own variables or mounts, before its
// Secret is written. A run that edits the files finds those conflicts when it plans them.
func (o *observation) planNoEdits(request delivery.Request) (plan.Delivery, error) {
	planned, op := plan.Delivery{Name: name, Rollouts: map[string]bool{}}, request.Operation
	if requests := o.newRequests(o.apps, request.NewProjections); len(requests) > 0 {
		if err := o.getPlanner(o.getRoot()).CheckConflicts(requests); err != nil {
			return planned, err
		}
	}
	if !op.IsPreview() || !op.Kind.WritesSecrets() || !op.Lifts(operation.GuardUnmanaged) || !o.carriesHashes() {
		return planned, nil
	}
	observations := o.readWorkTree(request.Specs)
	for _, spec := range request.Specs {
		if observed := observations[spec.App]; observed.HasWorkload && observed.Injection != spec.GetInjection() {
			planned.Rollouts[spec.App] = true
		}
	}
	return planned, nil
}

func (o *observation) planEdits(ctx context.Context, request delivery.Request) (plan.Delivery, error) {
	planned := plan.Delivery{
		Name:            o.getName(),
		Branch:          o.session.CreateBranch,
		Rollouts:        map[string]bool{},
		FirstDeliveries: map[string]bool{},
	}
	if o.checkout != nil {
		planned.Deploys = !o.session.NoPush
		if err := o.validateCommittable(ctx, request.Specs); err != nil {
			return planned, err
		}
		if o.checkout.DroppedLocalCommits {
			planned.Warnings = append(
				planned.Warnings,
				"the unpushed commit of an earlier `sync --no-push` is replaced by this run's",
			)
		}
	} else if request.Operation.Offline && !request.Operation.IsPreview() {
		planned.Warnings = append(
			planned.Warnings,
			"with --offline, nothing checks that the Secrets hold these hashes: run apply before pushing them",
		)
	}
	if o.apps == nil {
		return planned, usererror.New("the apps directory %s does not exist", o.tenant.AppsDir).
			Hint("run the command in the tenant's repository, or pass --apps-dir")
	}
	edits, rejectedApps, err := o.planAppEdits(ctx, request.Specs)
	if err != nil {
		return planned, err
	}
	planned.RejectedApps = rejectedApps
	for index, edit := range edits {
		if spec := request.Specs[index]; planned.RejectedApps[spec.App] == nil {
			addEdit(&planned, o.getRoot(), spec, edit)
		}
	}
	return planned, nil
}

// planAppEdits returns the edit of each of specs, with paths in the work tree, and the errors of the apps that cannot be
// injected.
func (o *observation) planAppEdits(
	ctx context.Context,
	specs []naming.InjectionSpec,
) ([]stamp.Edit, map[string]error, error) {
	trees, err := o.listTrees(ctx, specs)
	if err != nil {
		return nil, nil, err
	}
	var checkoutErrs []error
	edits, errs, indexes := make([]stamp.Edit, len(specs)), make([]error, len(specs)), map[string]int{}
	for index, spec := range specs {
		edits[index] = stamp.Edit{
			App:    spec.App,
			Action: stamp.ActionNone,
			Note:   "it has no files, so there is nothing to inject",
		}
		indexes[spec.App] = index
	}
	for _, t := range trees {
		if len(t.requests) == 0 {
			continue
		}
		treeEdits, treeErrs := o.getPlanner(t.root).Plan(ctx, t.requests)
		for treeIndex, request := range t.requests {
			index := indexes[request.App.Name]
			edits[index], errs[index] = treeEdits[treeIndex], treeErrs[treeIndex]
			if errs[index] == nil && o.checkout != nil {
				checkoutErrs = append(checkoutErrs, o.moveToCheckout(edits[index].Files, t.root))
			}
		}
	}
	rejectedApps, err := isolateRejectedApps(specs, edits, errs)
	return edits, rejectedApps, cmp.Or(ctx.Err(), errors.Join(append(checkoutErrs, err)...))
}

// moveToCheckout converts the paths of files that were planned below treeRoot, and rejects one that has local changes.
func (o *observation) moveToCheckout(files []stamp.File, treeRoot string) error {
	for index := range files {
		file := &files[index]
		file.Path = replaceRoot(file.Path, treeRoot, o.checkout.Root)
		if err := o.checkout.ValidateFile(convertFile(*file), file.Before); err != nil {
			return err
		}
	}
	return nil
}

func addEdit(planned *plan.Delivery, root string, spec naming.InjectionSpec, edit stamp.Edit) {
	change := plan.DeliveryChange{
		ID:         plan.ChangeID{Kind: plan.KindEdit, Name: edit.App},
		Action:     string(edit.Action),
		Injection:  spec.GetInjection(),
		Removed:    edit.Observed.Injection,
		Note:       edit.Note,
		KeepsBuild: edit.KeepsBuild,
	}
	for _, file := range edit.Files {
		fileEdit := plan.FileEdit{Path: appdir.FormatRelative(root, file.Path), AbsolutePath: file.Path}
		fileEdit.Before, fileEdit.After = sensitive.New(file.Before), sensitive.New(file.After)
		for _, line := range file.Lines {
			fileEdit.Lines = append(fileEdit.Lines, plan.Line(line))
		}
		change.Files = append(change.Files, fileEdit)
		planned.ResourceKeys = append(planned.ResourceKeys, file.Path)
	}
	planned.Changes = append(planned.Changes, change)
	planned.Rollouts[edit.App] = edit.Action != stamp.ActionNone && !edit.KeepsBuild
	planned.FirstDeliveries[edit.App] = edit.Action == stamp.ActionInject
}
