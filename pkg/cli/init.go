package cli

import (
	"context"
	"errors"
	"io/fs"
	"os"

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

	tenant string
	dryRun bool
}

func newInitCommand(environment process.Environment) *cobra.Command {
	o := &initOptions{Environment: environment}
	command := &cobra.Command{
		Use:   "init [TENANT]",
		Args:  process.RequireArgs(0, 1),
		Short: "Write a tiersecret.yaml that fits the repository",
		Long: `Inspect the manifests below the working directory, write a commented tiersecret.yaml, and list
each app with its workload and container, or with the reason why stamp would reject it.
TENANT selects the overlays to inspect. It needs no cluster, and never overwrites a file.`,
		Example: `  kubectl tiersecret init tenant-a

  # Print the config instead of writing it
  kubectl tiersecret init --dry-run`,
		RunE: func(command *cobra.Command, args []string) error {
			o.Complete(args)
			if err := o.Validate(); err != nil {
				return err
			}
			return o.Run(command.Context())
		},
	}
	command.Flags().
		BoolVar(&o.dryRun, "dry-run", false, "print the config on standard output and the apps on standard error, and write nothing")
	return command
}

func (o *initOptions) Complete(args []string) {
	if len(args) > 0 {
		o.tenant = args[0]
	}
}

func (o *initOptions) Validate() error {
	for _, name := range []string{config.DefaultName, "tiersecret.yml"} {
		if _, err := os.Lstat(name); !o.dryRun && !errors.Is(err, fs.ErrNotExist) {
			return usererror.New("%s already exists", name).
				Hint("`init --dry-run` prints the config that init would write")
		}
	}
	if o.tenant == "" {
		return nil
	}
	return naming.ValidateName("a tenant", o.tenant)
}

func (o *initOptions) Run(ctx context.Context) error {
	proposal, err := detect.Inspect(ctx, ".", o.tenant, render.ReadKustomizeFlags(o.Getenv))
	if err != nil {
		return err
	}
	if o.dryRun {
		_, err := o.Streams.Out.Write(proposal.FormatConfig())
		return errors.Join(err, report.WriteProposal(o.Streams.ErrOut, proposal, ""))
	}
	file, err := os.OpenFile(config.DefaultName, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return usererror.New("cannot create the config: %w", err).Hint("check the directory's permissions")
	}
	_, err = file.Write(proposal.FormatConfig())
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(config.DefaultName))
	}
	return report.WriteProposal(o.Streams.Out, proposal, config.DefaultName)
}
