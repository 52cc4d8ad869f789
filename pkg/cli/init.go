package cli

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cli/process"
	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/detect"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/render"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/report"
)

type initOptions struct {
	process.Environment

	tenant              string
	dryRun, patchCharts bool
	// existingConfig is the name of the config file in the working directory, or "".
	existingConfig string
}

func newInitCommand(environment process.Environment) *cobra.Command {
	o := &initOptions{Environment: environment}
	command := &cobra.Command{
		Use:   "init [TENANT]",
		Args:  process.RequireArgs(0, 1),
		Short: "Write a tiersecret.yaml that fits the repository",
		Long: `Inspect the manifests below the working directory, check a config by building each tenant's apps, and
write it as a commented tiersecret.yaml. List each app with its workload and container, or with the reason why stamp
would reject it. TENANT selects among several layouts. It needs no cluster, and never overwrites a config.`,
		Example: `  kubectl tiersecret init tenant-a

  # Print the config instead of writing it
  kubectl tiersecret init --dry-run

  # Also edit the charts that have no value for the injection
  kubectl tiersecret init --patch-charts`,
		RunE: func(command *cobra.Command, args []string) error {
			o.Complete(args)
			if err := o.Validate(); err != nil {
				return err
			}
			return o.Run(command.Context())
		},
	}
	flags := command.Flags()
	flags.BoolVar(&o.dryRun, "dry-run", false,
		"print the config on standard output and the apps on standard error, and write nothing")
	flags.BoolVar(&o.patchCharts, "patch-charts", false,
		"add a value for the injection to each chart in the repository that has none; an existing config is kept")
	return command
}

func (o *initOptions) Complete(args []string) {
	if len(args) > 0 {
		o.tenant = args[0]
	}
	for _, name := range []string{"tiersecret.yml", config.DefaultName} {
		if _, err := os.Lstat(name); !errors.Is(err, fs.ErrNotExist) {
			o.existingConfig = name
		}
	}
}

func (o *initOptions) Validate() error {
	if o.existingConfig != "" && !o.dryRun && !o.patchCharts {
		return usererror.New("%s already exists", o.existingConfig).
			Hint("`init --dry-run` prints the config that init would write")
	}
	if o.tenant == "" {
		return nil
	}
	return naming.ValidateName("a tenant", o.tenant)
}

func (o *initOptions) Run(ctx context.Context) error {
	console := report.NewConsole(o.Streams.ErrOut)
	trial := detect.Trial{
		Root:           ".",
		KustomizeFlags: render.ReadKustomizeFlags(o.Getenv),
		ReportProgress: func(doneCount, totalCount int) { console.PrintProgress("checked", doneCount, totalCount) },
	}
	if o.existingConfig != "" && o.patchCharts {
		return o.patchForExistingConfig(ctx, trial)
	}
	proposal, err := detect.Propose(ctx, trial.Root, o.tenant, trial.KustomizeFlags)
	if err != nil {
		return err
	}
	trial.Tenants = proposal.ListTenants()
	trial.Config, err = proposal.ParseConfig(trial.Root)
	if err != nil {
		return err
	}
	outcome, err := o.runTrial(ctx, trial)
	if err != nil {
		return err
	}
	outcome.Results = proposal.ExcludeUnrelatedApps(outcome.Results)
	outcome.Proposal = proposal
	if o.dryRun {
		_, err := o.Streams.Out.Write(proposal.FormatConfig())
		return errors.Join(err, report.WriteInit(o.Streams.ErrOut, outcome))
	}
	if err := createConfig(proposal.FormatConfig()); err != nil {
		return err
	}
	outcome.ConfigPath = config.DefaultName
	return report.WriteInit(o.Streams.Out, outcome)
}

func (o *initOptions) patchForExistingConfig(ctx context.Context, trial detect.Trial) (err error) {
	trial.Config, err = config.Load("")
	if err != nil {
		return err
	}
	listed, err := trial.Config.ListTenants()
	if err != nil {
		return err
	}
	trial.Tenants = slices.Sorted(maps.Keys(listed))
	if len(listed) == 0 {
		proposal, err := detect.Propose(ctx, trial.Root, o.tenant, trial.KustomizeFlags)
		if err != nil {
			return err
		}
		trial.Tenants = proposal.ListTenants()
	}
	outcome, err := o.runTrial(ctx, trial)
	if err != nil {
		return err
	}
	return report.WriteInit(o.Streams.Out, outcome)
}

// runTrial rejects a chart that does not build. A dry run lists it instead, so that the config can be corrected.
func (o *initOptions) runTrial(ctx context.Context, trial detect.Trial) (report.Init, error) {
	outcome := report.Init{Tenants: trial.Tenants}
	var err error
	outcome.Results, err = trial.Run(ctx)
	if err != nil || o.dryRun {
		return outcome, err
	}
	if err := detect.JoinChartErrors(outcome.Results); err != nil {
		return outcome, errors.Join(err, usererror.New("nothing was written").
			Hint("correct the chart, or save the output of `init --dry-run` and list the app in its excludeApps"))
	}
	if o.patchCharts {
		outcome.Results, outcome.PatchedFiles, err = trial.PatchCharts(ctx, outcome.Results)
	}
	return outcome, err
}

func createConfig(text []byte) error {
	file, err := os.OpenFile(config.DefaultName, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return usererror.New("cannot create the config: %w", err).Hint("check the directory's permissions")
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(config.DefaultName))
	}
	return nil
}
