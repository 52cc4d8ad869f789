package cli

import (
	"github.com/spf13/cobra"

	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery/git"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/report"
)

type stampOptions struct {
	reconcileOptions
	check bool
}

func newStampCommand(f *factory) *cobra.Command {
	o := &stampOptions{
		reconcileOptions: newReconcileOptions(
			f, report.Stamp, operation.Operation{Kind: operation.Stamp}, git.ModeEdit,
		),
	}
	command := &cobra.Command{
		Use:   "stamp TENANT...",
		Short: "Inject each app's Secret and hash into its YAML files",
		Long: `Update the hash and the Secret's name, add the injection or remove it, and change no other byte.
Every file is checked before any is written. A hash that no Secret holds yet is rejected: run apply first.`,
		Example: `  kubectl tiersecret stamp tenant-a

  # In a pull request: exit 1 and show the lines if the files are out of date
  kubectl tiersecret stamp tenant-a --check`,
		RunE: newRunFunc(o),
	}
	o.addFlags(
		command,
		o.addVersionFlags,
		o.addOnlyFlag,
		o.addFleetFlags,
		addAdoptFlag,
		addReconfigureFlag,
		addAllowRemovalsFlag,
		addMaxRolloutsFlag,
		o.addOfflineFlag,
	)
	command.Flags().
		BoolVar(&o.check, "check", false, "write nothing and read no cluster; exit 1 if a file would change")
	return command
}

func (o *stampOptions) Complete(command *cobra.Command, args []string) error {
	if o.check {
		o.operation.Mode, o.operation.Offline = operation.ModePreview, true
	}
	return o.reconcileOptions.Complete(command, args)
}
