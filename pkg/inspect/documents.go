package inspect

import (
	"context"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/suggest"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/observe"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/pipeline"
)

// Validate finds the errors and likely mistakes in each tenant's documents. It reads no cluster.
func (i *Inspector) Validate(ctx context.Context, tenants []config.Tenant, op operation.Operation) ([]Result, error) {
	op.Offline = true
	return i.inspectAll(ctx, "validated", tenants, op, func(request observe.Request, result *Result) error {
		run, stack, err := i.loadStack(ctx, request, result)
		if err != nil {
			return err
		}
		if result.Subject.AppsFrom == "" {
			stack.Apps = append(listNamedApps(stack), document.UnnamedApp)
			result.Warnings = append(
				result.Warnings,
				"there is no list of apps, so the names in _perApp are not checked; pass --apps or --apps-dir",
			)
		}
		findings, err := run.CheckSources(ctx, stack)
		result.Details.Findings = append(stack.ListFindings(), findings...)
		return err
	})
}

// Explain finds the tier and block that set each of the app's keys at or below key. It reads no cluster.
func (i *Inspector) Explain(
	ctx context.Context,
	tenant config.Tenant,
	op operation.Operation,
	app, key string,
) ([]Result, error) {
	op.Offline = true
	return i.inspectAll(
		ctx,
		"explained",
		[]config.Tenant{tenant},
		op,
		func(request observe.Request, result *Result) error {
			run, stack, err := i.loadStack(ctx, request, result)
			if err != nil {
				return err
			}
			if result.Subject.AppsFrom == "" {
				if stack.Apps, err = inferApps(stack, app, result); err != nil {
					return err
				}
			}
			if !slices.Contains(stack.Apps, app) {
				return usererror.New("%q is not an app of %s", app, tenant.Name).
					Hint("%s", suggest.FormatNearest(app, stack.Apps))
			}
			values, findings := stack.Resolve()
			if values == nil {
				return findings.Err()
			}
			// Errors are only warnings here, because a rejected document is the one that needs explaining.
			for _, finding := range slices.Concat(findings.FilterBySeverity(document.Error), findings.FilterBySeverity(document.Warning)) {
				result.Warnings = append(result.Warnings, finding.String())
			}
			result.Details.Settings, err = stack.Explain(app, key)
			run.Snapshot.GetPublicKeys(app).AddSettingValues(result.Details.Settings, stack.Bind(app))
			return err
		},
	)
}

func (i *Inspector) loadStack(
	ctx context.Context,
	request observe.Request,
	result *Result,
) (*pipeline.Run, document.Stack, error) {
	run, err := i.start(ctx, request, result)
	return run, run.Snapshot.BuildStack(run.Snapshot.Details.Tiers, request.Operation), err
}

// inferApps returns the named apps and app, unless app looks like a misspelling of one of them.
func inferApps(stack document.Stack, app string, result *Result) ([]string, error) {
	apps := listNamedApps(stack)
	switch {
	case slices.Contains(apps, app):
		return apps, nil
	case slices.ContainsFunc(apps, func(named string) bool {
		return suggest.IsWithinOneEdit(suggest.Normalize(named), suggest.Normalize(app))
	}):
		return nil, usererror.New("app %q not found in _perApp; a name within edit distance 1 exists", app).
			Hint("%s; if the name is correct, pass --apps or --apps-dir", suggest.FormatNearest(app, apps))
	default:
		result.Warnings = append(
			result.Warnings,
			"there is no list of apps and no block names "+app+", so these are the keys that any app gets",
		)
		return append(apps, app), nil
	}
}

// listNamedApps returns at most as many apps as a tenant can have.
func listNamedApps(stack document.Stack) []string {
	apps := stack.ListNamedApps()
	return apps[:min(len(apps), observe.MaxApps)]
}
