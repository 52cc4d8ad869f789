package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery/git"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/report"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

type freezeOptions struct {
	reconcileOptions
	duration *time.Duration
}

func newFreezeCommand(f *factory) *cobra.Command {
	op := operation.Operation{Kind: operation.Freeze}
	o := &freezeOptions{reconcileOptions: newReconcileOptions(f, report.Freeze, op, git.ModeRead)}
	command := &cobra.Command{
		Use:   "freeze TENANT... --reason TEXT",
		Short: "Make a tenant's edits and shared changes wait",
		Long: `The freeze is recorded in the tenant's state, so it binds every pipeline and the loop.
Rotations, rollbacks and restores go on. diff and status show what is waiting.
A tenant that is already frozen for at least as long keeps that freeze.`,
		Example: `  kubectl tiersecret freeze tenant-a --reason "year-end close"
  # The whole fleet, for two days
  kubectl tiersecret freeze --all --reason "release weekend" --for 48h`,
		RunE: newRunFunc(o),
	}
	o.addFlags(command, o.addFleetFlags, o.addDryRunFlag, o.addReasonFlag)
	command.Flags().
		Duration("for", 0, "end the freeze by itself after this time, such as 90m or 72h (default: only unfreeze ends it)")
	return command
}

func (o *freezeOptions) Complete(command *cobra.Command, args []string) error {
	err := o.reconcileOptions.Complete(command, args)
	now := time.Now().UTC().Truncate(time.Second)
	o.operation.Freeze = state.Freeze{Reason: o.operation.Reason, Since: now}
	o.duration = getOptionalFlag(command.Flags(), "for", command.Flags().GetDuration)
	if o.duration != nil {
		o.operation.Freeze.Until = now.Add(*o.duration)
	}
	return err
}

func (o *freezeOptions) Validate() error {
	switch {
	case o.operation.Reason == "":
		return usererror.New("a freeze needs a reason, which each run that it stops will show").
			Hint(`add one, as in --reason "year-end close"`)
	case o.duration != nil && *o.duration < time.Second:
		return usererror.New("--for is %s, and must be at least 1s", *o.duration).Hint("write it as 90m or 48h")
	default:
		return o.reconcileOptions.Validate()
	}
}

type unfreezeOptions struct{ reconcileOptions }

func newUnfreezeCommand(f *factory) *cobra.Command {
	op := operation.Operation{Kind: operation.Unfreeze}
	o := &unfreezeOptions{newReconcileOptions(f, report.Unfreeze, op, git.ModeRead)}
	command := &cobra.Command{
		Use:   "unfreeze TENANT...",
		Short: "End a tenant's freeze",
		Long:  "Nothing rolls out yet: the next apply or sync delivers what has been waiting.",
		Example: `  kubectl tiersecret diff tenant-a
  kubectl tiersecret unfreeze tenant-a
  # Which freezes would end?
  kubectl tiersecret unfreeze --all --dry-run`,
		RunE: newRunFunc(o),
	}
	o.addFlags(command, o.addFleetFlags, o.addDryRunFlag)
	return command
}
