package cli

import (
	"github.com/spf13/cobra"

	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery/git"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/report"
)

type pruneOptions struct {
	reconcileOptions

	offboard bool
}

func newPruneCommand(f *factory) *cobra.Command {
	o := &pruneOptions{
		reconcileOptions: newReconcileOptions(
			f, report.Prune, operation.Operation{Kind: operation.Prune}, git.ModeRead,
		),
	}
	command := &cobra.Command{
		Use:   "prune TENANT...",
		Short: "Delete the managed Secrets that no app needs and nothing uses",
		Long: `Delete the Secrets of earlier values and of removed apps.
A Secret is kept while an object in the cluster, a manifest or a
published entry refers to it, while it is one of its app's last keepRevisions values, or if it has
other data keys. Nothing is deleted if a read fails, or from a Git checkout that is behind its upstream.`,
		Example: `  kubectl tiersecret prune tenant-a --dry-run
  kubectl tiersecret prune tenant-a

  # The tenant has left, and its source and repository may be gone
  kubectl tiersecret prune tenant-a --offboard`,
		RunE: newRunFunc(o),
	}
	o.addFlags(
		command, o.addVersionFlags, o.addOnlyFlag, o.addFleetFlags, addReconfigureFlag, o.addDryRunFlag, o.addGitFlags,
	)
	command.Flags().
		BoolVar(&o.offboard, "offboard", false, "treat every app as removed, and read no source and no files; exit 1 if a Secret is kept")
	return command
}

func (o *pruneOptions) Complete(command *cobra.Command, args []string) error {
	if o.offboard {
		o.operation.Kind, o.selection.AllowUnlisted = operation.Offboard, true
	}
	return o.reconcileOptions.Complete(command, args)
}

func (o *pruneOptions) Validate() error {
	if o.offboard && o.selection.All {
		return usererror.New("--offboard with --all would empty the whole fleet").Hint("name each tenant to remove")
	}
	return o.reconcileOptions.Validate()
}
