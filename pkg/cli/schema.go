package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cli/process"
	"github.com/tiersecret/kubectl-tiersecret/pkg/profile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/report"
)

type schemaOptions struct{ tenantOptions }

func newSchemaCommand(f *factory) *cobra.Command {
	o := &schemaOptions{newTenantOptions(f, report.Schema, newOfflineInspection())}
	o.outputFormats = []string{jsonOutput}
	command := &cobra.Command{
		Use:   "schema TENANT...",
		Short: "Print a JSON Schema that is inferred from the tenants' values",
		Long: `The schema has the types, requires the keys that all tenants have, and requires the tenant's name
where each value has it. It contains no value. Keys for uniqueKeys are suggested on standard error.
No cluster is read. If any tenant cannot be read, nothing is printed.`,
		Example: `  # Then set schema: schema.json in tiersecret.yaml
  kubectl tiersecret schema --all > schema.json`,
		RunE: newRunFunc(o),
	}
	o.addFlags(command, o.addFleetFlags, o.addOnlyFlag)
	return command
}

func (o *schemaOptions) Run(ctx context.Context) error {
	profiles, result := o.readProfiles(ctx)
	if result.HasFailed() {
		return o.printReport(result)
	}
	o.console.PrintUniqueKeys(profile.SuggestUniqueKeys(profiles))
	_, err := o.Streams.Out.Write(profile.InferSchema(profiles).Encode())
	return err
}

// printReport prints only the errors. A report on standard output would be saved as a schema that accepts everything.
func (o *schemaOptions) printReport(result report.Report) error {
	o.console.PrintProblems(result)
	return process.ErrExitFailure
}
