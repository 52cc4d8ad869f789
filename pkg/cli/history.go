package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/inspect"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/report"
)

type historyOptions struct {
	tenantOptions
	limit, skip uint16
	since       string
	filter      inspect.RevisionFilter
}

func newHistoryCommand(f *factory) *cobra.Command {
	o := &historyOptions{tenantOptions: newTenantOptions(f, report.History, newPreview(operation.Inspect))}
	command := &cobra.Command{
		Use:   "history TENANT...",
		Short: "Show what changed, where, by whom, and whether it is live",
		Long: `For one tenant, the revisions come first, each with its cause, its user and its keys.
The versions of all its sources follow, newest first, unless --key is given.
For several tenants, equal revisions share one row, and no source is read.
The user is who ran tiersecret. Who saved a version is in CloudTrail.`,
		Example: `  kubectl tiersecret history tenant-a
  # During an incident: what has changed anywhere?
  kubectl tiersecret history --all --since 1h
  # When did this key, or one below it, change?
  kubectl tiersecret history tenant-a --key datasource
  # The next page of versions
  kubectl tiersecret history tenant-a --skip 10`,
		RunE: newRunFunc(o),
	}
	o.addFlags(command, o.addShowAllFlag, o.addVersionFlags, o.addFleetFlags)
	flags := command.Flags()
	flags.Uint16Var(&o.limit, "limit", 10, "how many of one tenant's versions to show")
	flags.Uint16Var(&o.skip, "skip", 0, "how many of its newest versions to omit")
	flags.StringVar(&o.since, "since", "", "only what is newer than a duration such as 1h, or than an RFC 3339 time")
	const usage = "only the revisions that changed this key path or one below it; repeat it for more"
	flags.StringArrayVar(&o.operation.Changes.Keys, "key", nil, usage)
	return command
}

func (o *historyOptions) Complete(command *cobra.Command, args []string) error {
	err := o.tenantOptions.Complete(command, args)
	o.filter.Keys = o.operation.Changes.Keys
	if err == nil && command.Flags().Changed("since") {
		o.filter.Since, err = parseSince(o.since, time.Now())
	}
	return err
}

func parseSince(text string, now time.Time) (time.Time, error) {
	if age, err := time.ParseDuration(text); err == nil && age > 0 {
		return now.Add(-age), nil
	}
	since, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return since, usererror.New("--since %q is neither a positive duration nor a time", text).
			Hint("write it as 30m, 48h or 2027-01-09T03:00:00Z")
	}
	return since, nil
}

func (o *historyOptions) Run(ctx context.Context) error {
	return o.runInspection(func(inspector *inspect.Inspector, tenants []config.Tenant) ([]inspect.Result, error) {
		if o.isFleet || len(tenants) != 1 || len(o.filter.Keys) > 0 {
			return inspector.ListRevisions(ctx, tenants, o.filter)
		}
		page := inspect.Page{Skip: int(o.skip), Limit: int(o.limit), Since: o.filter.Since}
		return inspector.History(ctx, tenants[0], o.operation, page)
	})
}
