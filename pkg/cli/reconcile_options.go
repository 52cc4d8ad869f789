package cli

import (
	"cmp"
	"context"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery/git"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/notify"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/reconcile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/report"
)

// The values of --dry-run.
const (
	dryRunNone   = "none"
	dryRunClient = "client"
	dryRunServer = "server"
)

// maxReasonBytes keeps the reasons of a tenant's revisions a small part of its state.
const maxReasonBytes = 500

// reconcileOptions is the part of the options that the commands with a plan share.
type reconcileOptions struct {
	tenantOptions

	git    git.Delivery
	dryRun string
}

func newReconcileOptions(
	f *factory,
	command report.Command,
	op operation.Operation,
	gitMode git.Mode,
) reconcileOptions {
	return reconcileOptions{
		tenantOptions: newTenantOptions(f, command, op),
		git:           git.Delivery{Mode: gitMode},
		dryRun:        dryRunNone,
	}
}

func (o *reconcileOptions) Complete(command *cobra.Command, args []string) error {
	err := o.tenantOptions.Complete(command, args)
	o.operation.MaxRollouts = getOptionalFlag(command.Flags(), "max-rollouts", command.Flags().GetInt)
	switch o.dryRun {
	case dryRunNone:
	case dryRunServer:
		o.operation.Mode = operation.ModeServerDryRun
	default:
		o.operation.Mode = operation.ModeDryRun
	}
	if err == nil && command.Flags().Changed("create-branch") && (o.git.CreateBranch == "" || o.git.NoPush) {
		err = usererror.New("--create-branch needs a name, and pushes that branch").
			Hint("name the branch, and omit --no-push")
	}
	o.git.NoPush = o.git.NoPush || o.operation.Mode.IsDryRun() // a dry run must not pull either
	return err
}

func (o *reconcileOptions) Validate() error {
	switch {
	case o.dryRun != dryRunNone && o.dryRun != dryRunClient && o.dryRun != dryRunServer:
		return usererror.New("--dry-run=%s is unknown", o.dryRun).Hint("use --dry-run=client or --dry-run=server")
	case o.operation.MaxRollouts != nil && *o.operation.MaxRollouts < 0:
		return usererror.New("--max-rollouts is %d, and must not be negative", *o.operation.MaxRollouts).
			Hint("omit it for no limit")
	case len(o.operation.Reason) > maxReasonBytes || !utf8.ValidString(o.operation.Reason):
		return usererror.New("--reason must be UTF-8 text of at most %d bytes", maxReasonBytes).
			Hint("shorten it, or refer to a ticket")
	default:
		return cmp.Or(o.tenantOptions.Validate(), o.validateWebhooks())
	}
}

func (o *reconcileOptions) Run(ctx context.Context) error {
	publisher := o.newPublisher()
	defer publisher.Close()
	results, err := o.newReconciler(publisher).Reconcile(ctx, o.newRequest())
	result := report.Report{Operation: o.operation, Err: err}
	result.AddResults(results)
	return o.printReport(result)
}

func (o *reconcileOptions) newReconciler(publisher *notify.Publisher) notify.Reconciler {
	reconciler := reconcile.New(o.observer, o.checker, o.parallelism, o.console.PrintProgress)
	return notify.Reconciler{Reconciler: reconciler, Publisher: publisher}
}

func (o *reconcileOptions) newRequest() reconcile.Request {
	request := reconcile.Request{Tenants: o.newSelector(), Operation: o.operation, ValidateTenants: validateChecks}
	if !o.operation.Kind.ReadsOnlyState() {
		request.Deliveries = o.listDeliveries(o.git)
	}
	return request
}

// addFlags adds the flags of every command with a plan, and then the further groups.
func (o *reconcileOptions) addFlags(command *cobra.Command, groups ...func(*cobra.Command)) {
	o.tenantOptions.addFlags(command, append(groups, o.addShowAllFlag)...)
}

func (o *reconcileOptions) addCreateBranchFlag(command *cobra.Command) {
	command.Flags().
		StringVar(&o.git.CreateBranch, "create-branch", "", "push the commit to this branch, for a pull request, instead of to the base branch")
}

func (o *reconcileOptions) addDryRunFlag(command *cobra.Command) {
	command.Flags().
		StringVar(&o.dryRun, "dry-run", dryRunNone, "client sends no write; server has the API server validate each and store none")
	command.Flags().Lookup("dry-run").NoOptDefVal = dryRunClient
	registerCompletion(
		command,
		"dry-run",
		cobra.FixedCompletions([]string{dryRunClient, dryRunServer}, cobra.ShellCompDirectiveNoFileComp),
	)
}

func (o *reconcileOptions) addReasonFlag(command *cobra.Command) {
	command.Flags().StringVar(&o.operation.Reason, "reason", "", "why, for the record; it must contain no secret")
}

func (o *reconcileOptions) addNoPushFlag(command *cobra.Command) {
	command.Flags().BoolVar(&o.git.NoPush, "no-push", false, "commit on the checkout as it is, and do not push")
}

func addMaxRolloutsFlag(command *cobra.Command) {
	command.Flags().
		Int("max-rollouts", 0, "write nothing if more than this many apps would roll out (default: no limit)")
}
