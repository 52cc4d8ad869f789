package cli

import (
	"github.com/spf13/cobra"

	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery/git"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/report"
)

type rollbackOptions struct{ deployOptions }

func newRollbackCommand(f *factory) *cobra.Command {
	o := &rollbackOptions{newDeployOptions(f, report.Rollback, plan.Policy{Goal: plan.GoalRollback, WriteSecrets: true}, git.ModeCommitIfInjected)}
	command := &cobra.Command{
		Use:   "rollback TENANT...",
		Short: "Return to an earlier revision, and hold it",
		Long: `In order:
  1. select the newest earlier revision that was completed and not rolled back, or --to-revision;
  2. use its retained Secrets, or create them again from the recorded source versions;
  3. record a hold on each source that has changed since;
  4. deliver the hashes, through the Argo CD plugin or with a commit.

Every later run keeps these values until the source has a newer version, or until resume.
Running it again completes the same rollback; it does not go further back.`,
		Example: `  kubectl tiersecret rollback tenant-a --dry-run
  kubectl tiersecret rollback tenant-a --wait

  # history lists the revisions
  kubectl tiersecret rollback tenant-a --to-revision 11`,
		RunE: newRunFunc(o),
	}
	o.addFlags(command, o.addFleetFlags, addMaxRolloutsFlag, o.addDryRunFlag, o.addGitFlags, o.addNoPushFlag, o.addCreateBranchFlag, o.addWaitFlags)
	command.Flags().IntVar(&o.policy.ToRevision, "to-revision", 0, "the revision to return to (default: the previous one)")
	return command
}

func (o *rollbackOptions) Validate() error {
	switch {
	case o.policy.ToRevision < 0:
		return usererror.New("--to-revision is %d, and revisions start at 1", o.policy.ToRevision).Hint("history lists them")
	case o.policy.ToRevision > 0 && (o.selection.All || len(o.selection.Names) > 1):
		return usererror.New("--to-revision applies to one tenant, because each numbers its own revisions").Hint("name one tenant")
	default:
		return o.deployOptions.Validate()
	}
}
