package cli

import (
	"github.com/spf13/cobra"

	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery/git"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/report"
)

type resumeOptions struct{ reconcileOptions }

func newResumeCommand(f *factory) *cobra.Command {
	o := &resumeOptions{
		newReconcileOptions(f, report.Resume, operation.Operation{Kind: operation.Resume}, git.ModeRead),
	}
	command := &cobra.Command{
		Use:   "resume TENANT...",
		Short: "End the holds of a rollback",
		Long:  "Nothing rolls out yet: the next apply or sync delivers the sources' values of the keys, even those that were rolled back.",
		Example: `  kubectl tiersecret resume tenant-a
  kubectl tiersecret diff tenant-a

  # Only these keys; the others stay held
  kubectl tiersecret resume tenant-a --key mail`,
		RunE: newRunFunc(o),
	}
	o.addFlags(command, o.addFleetFlags, o.addDryRunFlag)
	command.Flags().StringArrayVar(&o.operation.Changes.Keys, "key", nil, keyUsage)
	return command
}
