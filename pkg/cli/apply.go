package cli

import (
	"github.com/spf13/cobra"

	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery/git"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/report"
)

type applyOptions struct {
	deployOptions
	prune bool
}

func newApplyCommand(f *factory) *cobra.Command {
	o := &applyOptions{
		deployOptions: newDeployOptions(f, report.Apply, operation.Operation{Kind: operation.Apply}, git.ModeRead),
	}
	command := &cobra.Command{
		Use:   "apply TENANT...",
		Short: "Write the Secrets that differ",
		Long: `In order:
  1. read the source and the Secrets, and plan every change;
  2. write the Secrets that differ, and record the revision;
  3. read the source's version again, and start over if it has changed;
  4. with --argocd, publish the hashes and have Argo CD deploy the entries that changed;
  5. with --prune, delete the Secrets that no app needs and nothing uses.

Without --argocd nothing rolls out until stamp, sync or render delivers the hashes.
If the config has waves, --all verifies each change, and delivers shared ones wave by wave.
Running it again completes an interrupted run.`,
		Example: `  kubectl tiersecret apply tenant-a

  # Deliver the hashes through the Argo CD plugin
  kubectl tiersecret apply tenant-a --argocd

  # Exactly what diff --out saved; wait for the pods, and roll back if they fail
  kubectl tiersecret apply --plan plan.json --argocd --rollback-on-failure

  # The whole fleet, unless more than 40 apps would roll out
  kubectl tiersecret apply --all --max-rollouts 40

  # Keep running, and deliver each change within a minute
  kubectl tiersecret apply --all --argocd --watch

  # Adopt the Secrets that a shell pipeline created
  kubectl tiersecret apply tenant-a --adopt`,
		RunE: newRunFunc(o),
	}
	o.addFlags(
		command,
		o.addVersionFlags,
		o.addOnlyFlag,
		o.addOnlyCrashingFlag,
		o.addFleetFlags,
		addAdoptFlag,
		addReconfigureFlag,
		addAllowRemovalsFlag,
		addMaxRolloutsFlag,
		o.addCreateNamespaceFlag,
		o.addDryRunFlag,
		o.addGitFlags,
		o.addPlanFlag,
		o.addWaitFlags,
		o.addReasonFlag,
	)
	command.Flags().BoolVar(&o.prune, "prune", false, "then delete the Secrets that no app needs and nothing uses")
	addLoopFlags(command, o, &o.deployOptions)
	return command
}

func (o *applyOptions) Complete(command *cobra.Command, args []string) error {
	if o.prune {
		o.operation.Kind = operation.Sync
	}
	return o.deployOptions.Complete(command, args)
}

func (o *applyOptions) Validate() error {
	if o.onlyCrashing && o.prune {
		return usererror.New("--only-crashing deletes nothing").Hint("omit --prune")
	}
	return o.deployOptions.Validate()
}
