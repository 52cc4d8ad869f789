package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery/git"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/report"
)

type rollbackOptions struct {
	deployOptions
	tier string
}

func newRollbackCommand(f *factory) *cobra.Command {
	op := operation.Operation{Kind: operation.Rollback}
	o := &rollbackOptions{deployOptions: newDeployOptions(f, report.Rollback, op, git.ModeCommitIfInjected)}
	command := &cobra.Command{
		Use:   "rollback TENANT...",
		Short: "Take back a change, and hold its keys",
		Long: `In order:
  1. select the latest change, or what --to-revision, --key or --tier names;
  2. give its keys their earlier content, from the retained Secrets or the recorded source versions;
  3. record a hold on those keys;
  4. deliver the hashes, through the Argo CD plugin or with a commit.

Every other key stays as it is now. A rotation is taken back only if --key names it.
Later runs deliver other edits, and keep the held keys until one of them is edited again, or until resume.
Running it again completes the same rollback; it does not go further back.

With --all, the change must be one of a shared source: that of --tier, or the latest change of every tenant.
Exit 1 if the change added an app, which has no earlier value and keeps its own.`,
		Example: `  kubectl tiersecret rollback tenant-a --dry-run
  kubectl tiersecret rollback tenant-a --wait

  # Every change after revision 11, except rotations; history lists the revisions
  kubectl tiersecret rollback tenant-a --to-revision 11

  # Only the latest change of one key, or of the keys below it
  kubectl tiersecret rollback tenant-a --key datasource.pri.jdbcUrl

  # The latest change of a shared source, in each tenant that received it
  kubectl tiersecret rollback --all --tier aws-sm://platform`,
		RunE: newRunFunc(o),
	}
	o.addFlags(
		command,
		o.addFleetFlags,
		addMaxRolloutsFlag,
		o.addDryRunFlag,
		o.addGitFlags,
		o.addNoPushFlag,
		o.addCreateBranchFlag,
		o.addWaitFlags,
		o.addReasonFlag,
	)
	flags, changes := command.Flags(), &o.operation.Changes
	flags.IntVar(
		&changes.AfterRevision, "to-revision", 0, "take back every change after this revision, except rotations",
	)
	flags.StringArrayVar(&changes.Keys, "key", nil, keyUsage)
	flags.StringVar(&o.tier, "tier", "", "take back the latest change of this source, in each tenant that received it")
	return command
}

func (o *rollbackOptions) Complete(command *cobra.Command, args []string) error {
	if err := o.deployOptions.Complete(command, args); err != nil {
		return err
	}
	// An unset shell variable must not turn either into a rollback of the latest change.
	switch flags := command.Flags(); {
	case flags.Changed("tier") && o.tier == "":
		return usererror.New("--tier names no source").Hint("name one, as in --tier aws-sm://platform")
	case flags.Changed("to-revision") && o.operation.Changes.AfterRevision < 1:
		return usererror.New("--to-revision is %d, and revisions start at 1", o.operation.Changes.AfterRevision).
			Hint("history lists them")
	default:
		return nil
	}
}

func (o *rollbackOptions) Validate() error {
	changes := o.operation.Changes
	switch {
	case changes.AfterRevision > 0 && (o.selection.All || len(o.selection.Names) > 1):
		return usererror.New("--to-revision applies to one tenant, because each numbers its own revisions").
			Hint("name one tenant")
	case changes.AfterRevision > 0 && o.tier != "":
		return usererror.New("--to-revision and --tier select different changes").Hint("pass one of them")
	case len(changes.Keys) > 0 && o.selection.All && o.tier == "":
		return usererror.New("--all --key would take back each tenant's own latest change of the key").
			Hint("name the tenants, or add --tier for the change of a shared source")
	default:
		return o.deployOptions.Validate()
	}
}

func (o *rollbackOptions) Run(ctx context.Context) error {
	if !o.selection.All && o.tier == "" {
		return o.deployOptions.Run(ctx)
	}
	listTenants := o.newSelector().ListSelected
	if o.selection.All { // every shard must select the same change
		listTenants = o.newSelector().ListAll
	}
	tenants, err := listTenants()
	if err == nil {
		o.operation.Changes.Tier, err = o.newInspector().SelectSharedChange(ctx, tenants, o.tier)
	}
	if err != nil {
		return o.printReport(report.Report{Err: err})
	}
	return o.deployOptions.Run(ctx)
}

// keyUsage describes the --key flag of rollback and resume.
const keyUsage = "only this key path and those below it, even if they rotate; repeat it for more"
