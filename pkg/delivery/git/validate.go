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

// isolateRejectedApps returns errs by app, so that the tenant's other apps can be delivered. It returns them as one
// error instead if no app is left, or if the repository may be another tenant's: an app has another tenant's Secret or
// namespace, and none has this tenant's injection.
func isolateRejectedApps(specs []naming.InjectionSpec, edits []stamp.Edit, errs []error) (map[string]error, error) {
	err := errors.Join(errs...)
	hasOwnInjection := slices.ContainsFunc(edits, func(edit stamp.Edit) bool {
		return edit.Observed.Injection.Secret != ""
	})
	namesOtherTenant := errors.Is(err, workload.ErrForeignSecret) || errors.Is(err, workload.ErrOtherNamespace)
	if !slices.Contains(errs, nil) || namesOtherTenant && !hasOwnInjection {
		return nil, err
	}
	rejectedApps := map[string]error{}
	for index, err := range errs {
		if err != nil {
			rejectedApps[specs[index].App] = err
		}
	}
	return rejectedApps, nil
}
