package git

import (
	"context"
	"errors"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/gitrepo"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/stamp"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// validateSparseCheckout rejects a checkout that omits a file of the tenant's apps, because an omitted app would look removed.
func (t *target) validateSparseCheckout(ctx context.Context) error {
	if t.Mode == ModeRead && t.tenant.Apps != nil {
		return nil // neither the app list nor an edit depends on the work tree
	}
	repo, isInGit := gitrepo.Find(t.tenant.AppsDir)
	if !isInGit {
		return nil
	}
	omittedPaths, err := t.sparseExclusions.Get(repo, func() ([]string, error) { return repo.ListSparseExcludedFiles(ctx) })
	if err != nil || len(omittedPaths) == 0 {
		return err
	}
	path := t.tenant.Layout.MapPaths(resolveExistingPrefix).FindAppFile(omittedPaths)
	if path == "" {
		return nil
	}
	return usererror.New("the sparse checkout omits %s, so the apps of %s are incomplete", appdir.FormatRelative(repo.Root, path), t.tenant.Name).
		Hint("add its directory with `git sparse-checkout add`, or run `git sparse-checkout disable`")
}

// validateCommittable rejects the apps with config whose manifests are in a submodule or are Git LFS pointers.
// Such an app can look empty, and would then be skipped.
func (t *target) validateCommittable(ctx context.Context, specs []naming.InjectionSpec) error {
	var errs []error
	for _, request := range t.newRequests(t.apps, specs) {
		if request.Spec.Secret != "" {
			errs = append(errs, t.checkout.ValidateAppPath(ctx, gitrepo.ResolvePath(request.App.Path)))
		}
	}
	return errors.Join(errs...)
}

// isolateCopiedApps moves the error of each app that references another's Secret from errs to rejectedApps. It requires an app
// with its own injection, because a repository without one may be another tenant's. A preview has no other app to unblock.
func (t *target) isolateCopiedApps(specs []naming.InjectionSpec, edits []stamp.Edit, errs []error) {
	t.rejectedApps = map[string]error{}
	if t.policy.Preview || !slices.ContainsFunc(edits, func(edit stamp.Edit) bool { return edit.Observed.Injection.Secret != "" }) {
		return
	}
	for index, err := range errs {
		if errors.Is(err, workload.ErrForeignSecret) {
			t.rejectedApps[specs[index].App], errs[index] = err, nil
		}
	}
}

// ListRejectedApps implements delivery.AppRejecter.
func (t *target) ListRejectedApps() map[string]error { return t.rejectedApps }
