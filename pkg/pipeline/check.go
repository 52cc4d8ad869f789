package pipeline

import (
	"cmp"
	"context"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/check"
	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/grouping"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/resolve"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
)

// CheckSources applies the checks that need no delivered value to what the stack gives its apps.
func (r *Run) CheckSources(ctx context.Context, stack document.Stack) (document.Findings, error) {
	return Evaluate(ctx, r, func(reader *snapshot.Reader) (document.Findings, error) {
		apps := slices.DeleteFunc(slices.Clone(stack.Apps), func(app string) bool {
			// The named apps have the common keys too, and the unnamed one may not exist.
			isRedundant := app == document.UnnamedApp && len(stack.Apps) > 1
			return isRedundant || slices.Contains(reader.Tenant.Layout.ExcludedApps, app)
		})
		changes, err := groupChanges(reader, apps, stack.ComputeLayerKey)
		if err != nil || reader.IsIncomplete() || !stack.HasParsed() {
			return nil, err
		}
		return newCheckedTenant(reader, r.Connection.Operation, stack).Check(changes), nil
	})
}

// checkEdits adds the warnings about the resolution's edits to it, and returns the errors.
// A rollback, a restore and a delivery of rotations have no edits.
func (r *Run) checkEdits(ctx context.Context, op operation.Operation, resolution *resolve.Resolution) error {
	isComparable := !op.Offline && op.Kind != operation.Inspect
	if !resolution.DeliversEdits || !op.Kind.FollowsSources() || !isComparable {
		return nil
	}
	findings, err := Evaluate(ctx, r, func(reader *snapshot.Reader) (document.Findings, error) {
		stack := reader.BuildStack(resolution.Tiers, op)
		changes, err := editFinder{reader, op, *resolution}.listChanges(stack)
		if err != nil || len(changes) == 0 || reader.IsIncomplete() {
			return nil, err
		}
		tenant := newCheckedTenant(reader, op, stack)
		tenant.IsNew = !tenant.IsDelivered
		return tenant.Check(changes), nil
	})
	for _, warning := range findings.FilterBySeverity(document.Warning) {
		resolution.Warnings = append(resolution.Warnings, warning.FormatWithCode())
	}
	return cmp.Or(err, findings.Err())
}

func newCheckedTenant(reader *snapshot.Reader, op operation.Operation, stack document.Stack) check.Tenant {
	return check.Tenant{
		Matcher:      reader.Tenant.GetMatcher(),
		Stack:        stack,
		UniqueKeys:   reader.Tenant.Checks.UniqueKeys,
		AllowedCodes: op.AllowedCodes,
		IsDelivered:  !reader.Secrets.IsEmpty(),
		Fleet:        reader,
	}
}

// groupChanges returns a Change, without values, for the apps that have the same rules and the same result of getKey.
func groupChanges(reader *snapshot.Reader, apps []string, getKey func(app string) string) ([]check.Change, error) {
	rules := make(map[string]check.Rules, len(apps))
	for _, app := range apps {
		var err error
		if rules[app], err = reader.GetRules(app); err != nil {
			return nil, err
		}
	}
	type groupKey struct {
		rules check.Rules
		rest  string
	}
	var changes []check.Change
	getGroupKey := func(app string) groupKey { return groupKey{rules[app], getKey(app)} }
	for _, group := range grouping.ByKey(apps, getGroupKey) {
		changes = append(changes, check.Change{Apps: group, Rules: rules[group[0]]})
	}
	return changes, nil
}
