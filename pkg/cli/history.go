package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cli/process"
	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/inspect"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/report"
)

type historyOptions struct {
	tenantOptions

	limit, skip uint16
}

func newHistoryCommand(f *factory) *cobra.Command {
	o := &historyOptions{tenantOptions: newTenantOptions(f, report.History, newPreview(operation.Inspect))}
	command := &cobra.Command{
		Use:   "history TENANT",
		Args:  process.RequireArgs(1, 1),
		Short: "Show the revisions, and what each source version changed",
		Long:  "Revisions come first, with the one that the pods run marked. The versions of all tiers follow, newest first.",
		Example: `  kubectl tiersecret history tenant-a

  # The next page of versions
  kubectl tiersecret history tenant-a --skip 10`,
		RunE: newRunFunc(o),
	}
	o.addFlags(command, o.addShowAllFlag, o.addVersionFlags)
	command.Flags().Uint16Var(&o.limit, "limit", 10, "how many versions to show")
	command.Flags().Uint16Var(&o.skip, "skip", 0, "how many of the newest versions to omit")
	return command
}

func (o *historyOptions) Run(ctx context.Context) error {
	return o.runInspection(func(inspector *inspect.Inspector, tenants []config.Tenant) ([]inspect.Result, error) {
		return inspector.History(ctx, tenants[0], o.operation, inspect.Page{Skip: int(o.skip), Limit: int(o.limit)})
	})
}
