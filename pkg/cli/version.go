package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cli/process"
)

type versionOptions struct {
	process.Environment

	output string
}

func newVersionCommand(environment process.Environment) *cobra.Command {
	o := &versionOptions{Environment: environment}
	command := &cobra.Command{
		Use:     "version",
		Args:    process.RequireArgs(0, 0),
		Short:   "Print the version",
		Example: "  kubectl tiersecret version",
		RunE: func(command *cobra.Command, _ []string) error {
			if err := o.Validate(); err != nil {
				return process.NewUsageError(command, err)
			}
			return o.Run()
		},
	}
	command.Flags().StringVarP(&o.output, "output", "o", textOutput, "text or json")
	return command
}

func (o *versionOptions) Validate() error {
	if o.output != textOutput && o.output != jsonOutput {
		return fmt.Errorf("the output format %q is unknown", o.output)
	}
	return nil
}

func (o *versionOptions) Run() error {
	version, platform := o.Version, runtime.GOOS+"/"+runtime.GOARCH
	if build, ok := debug.ReadBuildInfo(); ok {
		version = cmp.Or(version, build.Main.Version)
	}
	if o.output == jsonOutput {
		return json.NewEncoder(o.Streams.Out).
			Encode(map[string]string{"version": version, "go": runtime.Version(), "platform": platform})
	}
	_, err := fmt.Fprintf(o.Streams.Out, "tiersecret %s (%s, %s)\n", version, runtime.Version(), platform)
	return err
}
