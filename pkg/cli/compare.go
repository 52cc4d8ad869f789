package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/profile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/report"
)

type compareOptions struct{ tenantOptions }

func newCompareCommand(f *factory) *cobra.Command {
	o := &compareOptions{newTenantOptions(f, report.Compare, newOfflineInspection())}
	command := &cobra.Command{
		Use:   "compare TENANT...",
		Short: "Show which tenants lack a key, have another type, or share a value",
		Long: `Compare what the sources give each app, and print the exceptions as groups of tenants.
Only the values of publicKeys are printed. No cluster is read, so holds do not apply.
Exit 1 if a tenant lacks a key, or has it with another type.`,
		Example: `  kubectl tiersecret compare tenant-a tenant-b

  # Which tenants share a database?
  kubectl tiersecret compare --all --key datasource.url`,
		RunE: newRunFunc(o),
	}
	o.addFlags(command, o.addFleetFlags, o.addOnlyFlag, o.addShowAllFlag)
	command.Flags().StringVar(&o.key, "key", "", "compare only this key, or the keys below it")
	return command
}

func (o *compareOptions) Run(ctx context.Context) error {
	profiles, result := o.readProfiles(ctx)
	switch {
	case result.Err != nil:
	case len(result.Tenants) == 1:
		result.Err = usererror.New("there is only one tenant to compare").Hint("name two or more, or pass --all")
	case len(profiles) > 1:
		result.Comparison = profile.Compare(profiles, o.key)
	}
	if result.Comparison != nil && o.key != "" && len(result.Comparison.Keys) == 0 {
		result.Comparison = nil
		result.Err = usererror.New("no tenant has the key %q", o.key).Hint("explain lists an app's keys")
	}
	return o.printReport(result)
}

// readProfiles returns the profiles of the selected tenants, and a report with the errors of the others.
func (o *tenantOptions) readProfiles(ctx context.Context) ([]*profile.Profile, report.Report) {
	tenants, err := o.newSelector().ListSelected()
	if err != nil {
		return nil, report.Report{Err: err}
	}
	profiles, results, err := o.newInspector().ReadProfiles(ctx, tenants, o.operation)
	result := report.Report{Key: o.key, Err: err}
	result.AddInspections(results)
	return profiles, result
}
