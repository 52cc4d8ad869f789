package cli

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// listIneffectiveFlags returns the flags that a command accepts and ignores. It accepts them so that one set of flags
// serves all commands.
func listIneffectiveFlags(command string) []string {
	const (
		connection = "context kubeconfig "
		offline    = connection + clusterFlagNames + " "
		sources    = "source role aws-profile allow-unknown-apps "
		apps       = "apps apps-dir app-path allow-empty "
	)
	switch command {
	case "init", "version":
		return strings.Fields(connection + "namespace request-timeout v")
	case "explain", "compare", "schema":
		return strings.Fields(offline + "namespace")
	case "validate":
		return strings.Fields(offline)
	case "freeze", "unfreeze":
		return strings.Fields(sources + apps + clusterFlagNames + " show-all")
	case "resume":
		return strings.Fields("immutable allow-unknown-apps show-all")
	case "rollback", "restore": // the recorded configuration names their Secrets
		return strings.Fields("immutable")
	default:
		return nil
	}
}

// hideIneffectiveFlags omits them from the command's help and completions.
func hideIneffectiveFlags(command *cobra.Command, globalFlags *pflag.FlagSet) {
	for _, name := range listIneffectiveFlags(command.Name()) {
		if global := globalFlags.Lookup(name); global != nil {
			command.Flags().AddFlag(new(*global)) // a copy with the same value shadows it
		}
		command.Flags().Lookup(name).Hidden = true
	}
}
