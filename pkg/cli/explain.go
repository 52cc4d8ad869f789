package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cli/process"
	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/inspect"
	"github.com/tiersecret/kubectl-tiersecret/pkg/report"
)

type explainOptions struct {
	tenantOptions

	app string
}

func newExplainCommand(f *factory) *cobra.Command {
	o := &explainOptions{tenantOptions: newTenantOptions(f, report.Explain, newOfflineInspection())}
	command := &cobra.Command{
		Use:   "explain TENANT APP [KEY]",
		Args:  process.RequireArgs(2, 3),
		Short: "Show which tier and block set each of an app's keys, and what it overrode",
		Long:  "KEY may be a prefix, in any spelling that Spring accepts. No cluster is read, so holds do not apply.",
		Example: `  kubectl tiersecret explain tenant-a sp-back
  kubectl tiersecret explain tenant-a sp-back datasource.pri.jdbc-url
  kubectl tiersecret explain tenant-a sp-back DATASOURCE_PRI`,
		RunE: newRunFunc(o),
	}
	o.addFlags(command, o.addVersionFlags)
	return command
}

func (o *explainOptions) Complete(command *cobra.Command, args []string) error {
	o.app, o.key = args[1], command.Flags().Arg(2)
	return o.tenantOptions.Complete(command, args[:1])
}

func (o *explainOptions) Run(ctx context.Context) error {
	return o.runInspection(func(inspector *inspect.Inspector, tenants []config.Tenant) ([]inspect.Result, error) {
		return inspector.Explain(ctx, tenants[0], o.operation, o.app, o.key)
	})
}
