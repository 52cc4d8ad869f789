package cli

import (
	"github.com/spf13/cobra"

	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery/git"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/report"
)

type syncOptions struct{ deployOptions }

func newSyncCommand(f *factory) *cobra.Command {
	o := &syncOptions{newDeployOptions(f, report.Sync, operation.Operation{Kind: operation.Sync}, git.ModeCommit)}
	command := &cobra.Command{
		Use:   "sync TENANT...",
		Short: "Deliver the values through Git: write the Secrets, and push their hashes",
		Long: `In order:
  1. fast-forward the checkout to the remote branch;
  2. plan the Secrets and the edits, and stop if a file to edit has uncommitted changes;
  3. write the Secrets, and record the revision;
  4. commit the edits alone, and push; if someone pushed first, start over on their commit;
  5. delete the Secrets that no app needs and nothing uses.

It never forces a push, and pushes no commit but its own. No change means no commit.
A git revert of one of its commits counts as a rollback, and is not undone.
If the config has waves, --all verifies each change, and delivers shared ones wave by wave.`,
		Example: `  kubectl tiersecret sync tenant-a

  # In CI, on a detached HEAD
  kubectl tiersecret sync tenant-a --branch main

  # Exactly what diff --out saved; wait for the pods, and roll back if they fail
  kubectl tiersecret sync --plan plan.json --rollback-on-failure

  # For a protected branch: push another one, and open a pull request from it
  kubectl tiersecret sync tenant-a --create-branch tiersecret/tenant-a

  # One commit for all tenants of this repository
  kubectl tiersecret sync --all --max-rollouts 40

  # Keep running, and deliver each change as soon as its event arrives
  kubectl tiersecret sync --all --watch --sqs-queue-url "$QUEUE_URL" --metrics-address :9090`,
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
		o.addGitFlags,
		o.addNoPushFlag,
		o.addCreateBranchFlag,
		o.addPlanFlag,
		o.addWaitFlags,
		o.addReasonFlag,
	)
	addLoopFlags(command, o, &o.deployOptions)
	return command
}
