package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/inspect"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/report"
)

type statusOptions struct {
	tenantOptions

	wait    bool
	timeout time.Duration
}

func newStatusCommand(f *factory) *cobra.Command {
	o := &statusOptions{tenantOptions: newTenantOptions(f, report.Status, newPreview(operation.Inspect))}
	o.outputFormats = append(o.outputFormats, prometheusOutput)
	command := &cobra.Command{
		Use:   "status TENANT...",
		Short: "Show whether source, Secret, delivered hash, workload and pods match",
		Long: `Follow each app's value from the source to its running pods. Where a stage does not match
the one before it, name it and the command that fixes it, and exit 1. A hold also exits 1.`,
		Example: `  kubectl tiersecret status tenant-a

  # In a pipeline: wait for the rollout, and fail early on a crash loop
  kubectl tiersecret status tenant-a --wait --timeout 15m

  # After a rotation: whose pods still run the old password?
  kubectl tiersecret status --all --key datasource.pri.password`,
		RunE: newRunFunc(o),
	}
	o.addFlags(command, o.addVersionFlags, o.addOnlyFlag, o.addFleetFlags, o.addShowAllFlag)
	command.Flags().
		BoolVar(&o.wait, "wait", false, "wait until every app is up to date, an app reaches a terminal state, or --timeout expires")
	command.Flags().DurationVar(&o.timeout, "timeout", 10*time.Minute, "how long --wait waits")
	command.Flags().
		StringVar(&o.key, "key", "", "list the apps whose running pods have another value at this key path than the sources have now")
	command.MarkFlagsMutuallyExclusive("key", "wait")
	return command
}

func (o *statusOptions) Validate() error {
	if o.timeout <= 0 {
		return usererror.New("--timeout is %s, and must be positive", o.timeout).Hint("write it as 90s or 15m")
	}
	if o.key != "" && o.output == prometheusOutput {
		return usererror.New("--key has no gauges").Hint("use -o json")
	}
	return o.tenantOptions.Validate()
}

func (o *statusOptions) Run(ctx context.Context) error {
	var wait inspect.WaitOptions
	if o.wait {
		wait = inspect.WaitOptions{Timeout: o.timeout, ReportWaiting: o.console.PrintWaiting}
	}
	return o.runInspection(func(inspector *inspect.Inspector, tenants []config.Tenant) ([]inspect.Result, error) {
		if o.key != "" {
			return inspector.CompareKey(ctx, tenants, o.operation, o.key)
		}
		return inspector.Status(ctx, tenants, o.operation, wait)
	})
}
