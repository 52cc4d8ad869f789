package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/inspect"
	"github.com/tiersecret/kubectl-tiersecret/pkg/report"
)

type validateOptions struct{ tenantOptions }

func newValidateCommand(f *factory) *cobra.Command {
	o := &validateOptions{newTenantOptions(f, report.Validate, newOfflineInspection())}
	command := &cobra.Command{
		Use:   "validate TENANT...",
		Short: "Show all of a document's errors and likely mistakes",
		Long: `Each finding has a position and a stable code. Exit 1 if a document is invalid, or violates
the schema, the Spring metadata or uniqueKeys. No cluster is read, so nothing is compared with
the delivered value. With a file or standard input, only uniqueKeys reads AWS.`,
		Example: `  kubectl tiersecret validate tenant-a

  # From an admin screen, before saving
  kubectl tiersecret validate tenant-a --source - --apps web,api -o json < edited.json`,
		RunE: newRunFunc(o),
	}
	o.addFlags(command, o.addVersionFlags, o.addFleetFlags)
	return command
}

func (o *validateOptions) Run(ctx context.Context) error {
	return o.runInspection(func(inspector *inspect.Inspector, tenants []config.Tenant) ([]inspect.Result, error) {
		if err := validateChecks(tenants); err != nil {
			return nil, err
		}
		return inspector.Validate(ctx, tenants, o.operation)
	})
}
