package cli

import (
	"github.com/spf13/cobra"

	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery/git"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/report"
)

type resumeOptions struct{ reconcileOptions }

func newResumeCommand(f *factory) *cobra.Command {
	o := &resumeOptions{newReconcileOptions(f, report.Resume, plan.Policy{Goal: plan.GoalResume, WriteSecrets: true}, git.ModeRead)}
	command := &cobra.Command{
		Use:   "resume TENANT...",
		Short: "Clear the holds of a rollback",
		Long:  "Nothing rolls out yet: the next apply or sync delivers the sources' current versions, even those that were rolled back.",
		Example: `  kubectl tiersecret resume tenant-a
  kubectl tiersecret diff tenant-a`,
		RunE: newRunFunc(o),
	}
	o.addFlags(command, o.addFleetFlags, o.addDryRunFlag)
	return command
}
