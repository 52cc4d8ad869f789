package cli

import (
	"github.com/spf13/cobra"

	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery/git"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/report"
)

type restoreOptions struct{ reconcileOptions }

func newRestoreCommand(f *factory) *cobra.Command {
	o := &restoreOptions{
		newReconcileOptions(f, report.Restore, operation.Operation{Kind: operation.Restore}, git.ModeRead),
	}
	command := &cobra.Command{
		Use:   "restore TENANT...",
		Short: "Re-create the Secrets for the hashes that are already delivered",
		Long: `In order:
  1. collect the hashes in the manifests, the published entries and the live pod templates;
  2. search the sources' versions for the values with those hashes, and stop if one is not found;
  3. write the Secrets, and hold the keys at which the sources have other values, except rotating ones.

Nothing rolls out. Use it after a cluster was rebuilt, or to move a tenant to another cluster.`,
		Example: `  kubectl tiersecret restore tenant-a --context new-cluster --create-namespace
  kubectl tiersecret restore --all --dry-run`,
		RunE: newRunFunc(o),
	}
	o.addFlags(
		command,
		o.addOnlyFlag,
		o.addFleetFlags,
		addReconfigureFlag,
		o.addCreateNamespaceFlag,
		o.addDryRunFlag,
		o.addGitFlags,
		o.addReasonFlag,
	)
	return command
}
