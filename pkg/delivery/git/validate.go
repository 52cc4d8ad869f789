package git

import (
	"context"
	"errors"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/gitrepo"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/stamp"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// validateSparseCheckout rejects a checkout that omits a file of the tenant's apps, because an omitted app would look
// removed.
func (s *session) validateSparseCheckout(ctx context.Context, tenant config.Tenant) error {
	if s.Mode == ModeRead && tenant.Apps != nil {
		return nil // neither the app list nor an edit depends on the work tree
	}
	repo, isInGit := gitrepo.Find(tenant.AppsDir)
	if !isInGit {
		return nil
	}
	omittedPaths, err := s.sparseExclusions.Get(
		repo,
		func() ([]string, error) { return repo.ListSparseExcludedFiles(ctx) },
	)
	if err != nil || len(omittedPaths) == 0 {
		return err
	}
	path := tenant.Layout.MapPaths(resolveExistingPrefix).FindAppFile(omittedPaths)
	if path == "" {
		return nil
	}
	return usererror.New("the sparse checkout omits %s, so the apps of %s are incomplete", appdir.FormatRelative(repo.Root, path), tenant.Name).
		Hint("add its directory with `git sparse-checkout add`, or run `git sparse-checkout disable`")
}

// validateCommittable rejects an app that is removed only in the work tree, and the apps with config whose manifests
// are in a submodule or are Git LFS pointers. Such an app can look empty, and would then be skipped.
func (o *observation) validateCommittable(ctx context.Context, specs []naming.InjectionSpec) error {
	if removed := o.checkout.FindUncommittedRemoval(gitrepo.ResolvePath(o.tenant.AppsDir)); removed != "" {
		return usererror.New("%s is removed here, but not in any commit, so it is still deployed", appdir.FormatRelative(o.getRoot(), removed)).
			Hint("commit and push its removal, or restore it, then run the command again")
	}
	var errs []error
	for _, request := range o.newRequests(o.apps, specs) {
		if request.Spec.Secret != "" {
			errs = append(errs, o.checkout.ValidateAppPath(ctx, gitrepo.ResolvePath(request.App.Path)))
		}
	}
	return errors.Join(errs...)
}

// isolateCopiedApps removes the error of each app that references another's Secret from errs, and returns those by app.
// It requires an app with its own injection, because a repository without one may be another tenant's.
func isolateCopiedApps(specs []naming.InjectionSpec, edits []stamp.Edit, errs []error) map[string]error {
	if !slices.ContainsFunc(edits, func(edit stamp.Edit) bool { return edit.Observed.Injection.Secret != "" }) {
		return nil
	}
	rejected := map[string]error{}
	for index, err := range errs {
		if errors.Is(err, workload.ErrForeignSecret) {
			rejected[specs[index].App], errs[index] = err, nil
		}
	}
	return rejected
}
