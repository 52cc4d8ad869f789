package cli

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery/argocd"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery/git"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/notify"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/orchestrate"
	"github.com/tiersecret/kubectl-tiersecret/pkg/planfile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/report"
	"github.com/tiersecret/kubectl-tiersecret/pkg/verify"
)

// deployOptions is the part of the options that diff, apply, sync and rollback share: saved plans, waiting and waves.
type deployOptions struct {
	reconcileOptions

	wait, rollbackOnFailure bool
	timeout, bakeTime       *time.Duration
	planPath                string
	// savedPlan is nil without --plan.
	savedPlan *planfile.File
}

func newDeployOptions(f *factory, command report.Command, op operation.Operation, gitMode git.Mode) deployOptions {
	return deployOptions{reconcileOptions: newReconcileOptions(f, command, op, gitMode)}
}

func (o *deployOptions) addPlanFlag(command *cobra.Command) {
	command.Flags().
		StringVar(&o.planPath, "plan", "", "make exactly the changes that diff --out saved, or none; the file names the tenants")
}

func (o *deployOptions) addWaitFlags(command *cobra.Command) {
	flags := command.Flags()
	const waitUsage = "wait until the changed apps are ready; exit 2 if one fails, 1 if one is unverified"
	flags.BoolVar(&o.wait, "wait", false, waitUsage)
	if o.operation.Kind.FollowsSources() {
		const rollbackUsage = "wait and bake, and roll a tenant back if its change fails (default: only with --watch)"
		flags.BoolVar(&o.rollbackOnFailure, "rollback-on-failure", false, rollbackUsage)
		flags.Duration("bake-time", 0, "how long the pods must stay ready (default: rollout.bakeTime, else 1m)")
	}
	flags.Duration("timeout", 0, "how long a rollout may take (default: rollout.timeout, else 15m)")
}

func (o *deployOptions) Complete(command *cobra.Command, args []string) (err error) {
	o.bakeTime = getOptionalFlag(command.Flags(), "bake-time", command.Flags().GetDuration)
	o.timeout = getOptionalFlag(command.Flags(), "timeout", command.Flags().GetDuration)
	if err = o.reconcileOptions.Complete(command, args); err != nil || !command.Flags().Changed("plan") {
		return err
	}
	if o.savedPlan, err = planfile.Read(o.planPath); err != nil {
		return err
	}
	tenants := o.savedPlan.ListTenants()
	switch {
	case len(args) > 0 && !slices.Equal(slices.Compact(slices.Sorted(slices.Values(args))), tenants),
		o.selection.All && !o.savedPlan.All:
		return usererror.New("%s was made for other tenants than these", o.planPath).
			Hint("name none: the plan names them")
	case o.operation.Only != nil, o.onlyCrashing, o.settings.VersionID != "", o.settings.VersionStage != "":
		return usererror.New("a saved plan selects its own apps and source versions").
			Hint("pass --only, --version-id or --version-stage to `diff --out` instead")
	}
	o.selection.Names, o.selection.All = tenants, false
	o.operation.Only, o.isFleet = o.savedPlan.Only, o.savedPlan.All
	return nil
}

func (o *deployOptions) waits() bool { return o.wait || o.rollbackOnFailure || o.bakeTime != nil }

func (o *deployOptions) Validate() error {
	switch {
	case o.timeout != nil && *o.timeout <= 0:
		return usererror.New("--timeout is %s, and must be positive", *o.timeout).Hint("write it as 90s or 15m")
	case o.bakeTime != nil && *o.bakeTime < 0:
		return usererror.New("--bake-time is %s, and must not be negative", *o.bakeTime).Hint("write it as 0s or 5m")
	case o.waits() && !o.operation.Mode.IsDryRun() && (o.git.NoPush || o.git.CreateBranch != ""):
		return usererror.New("a commit that is not pushed to the base branch does not roll out, so there is nothing to wait for").
			Hint("omit --wait, --bake-time and --rollback-on-failure, and run `status --wait` after the merge")
	default:
		return o.reconcileOptions.Validate()
	}
}

func (o *deployOptions) Run(ctx context.Context) error {
	publisher := o.newPublisher()
	defer publisher.Close()
	return o.printResults(o.deploy(ctx, publisher))
}

func (o *deployOptions) deploy(ctx context.Context, publisher *notify.Publisher) ([]orchestrate.Result, error) {
	request := o.newRequest()
	request.ValidateTenants = o.validateDeployChecks
	if o.savedPlan != nil {
		request.TenantOptions, request.Review = o.savedPlan.ListTenantOptions(), o.savedPlan.Review
	}
	runner := orchestrate.Runner{
		Reconciler:     o.newReconciler(publisher),
		Verifier:       o.newVerifier(),
		ReportProgress: o.console.PrintWave,
		ReportResults:  func(results []orchestrate.Result) { publisher.PublishVerdicts(ctx, results) },
	}
	return runner.Run(ctx, request, o.newOrchestrationOptions())
}

func (o *deployOptions) newVerifier() verify.Verifier {
	plugin := argocd.Delivery{Clusters: o.observer.Clusters, Parallelism: o.parallelism}
	return verify.Verifier{Clusters: o.observer.Clusters, RequestSyncs: plugin.RequestPendingSyncs, Checker: o.checker}
}

// newOrchestrationOptions uses waves for the whole fleet, unless the run rolls back, heals, or does not push its commit.
func (o *deployOptions) newOrchestrationOptions() orchestrate.Options {
	isPushed := !o.git.NoPush || o.operation.Mode.IsDryRun()
	followsSources := o.operation.Kind == operation.Apply || o.operation.Kind == operation.Sync
	options := orchestrate.Options{
		UsesWaves: o.isFleet && isPushed && followsSources,
		Proposes:  o.git.CreateBranch != "",
		Waits:     o.waits(),
		Timeout:   o.timeout,
		BakeTime:  o.bakeTime,
	}
	if o.rollbackOnFailure {
		options.RollbackOnFailure = new(true)
	}
	return options
}

func (o *deployOptions) printResults(results []orchestrate.Result, err error) error {
	result := report.Report{Operation: o.operation, Err: err}
	result.AddVerifications(results)
	return o.printReport(result)
}
