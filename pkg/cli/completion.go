package cli

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/report"
)

// Completion reads only local files, and offers nothing after an error.

func registerCompletion(command *cobra.Command, flagName string, complete cobra.CompletionFunc) {
	if err := command.RegisterFlagCompletionFunc(flagName, complete); err != nil {
		panic(err) // flagName is misspelled
	}
}

func filterCompletions(prefix, typed string, names []string) ([]string, cobra.ShellCompDirective) {
	var completions []string
	for _, name := range names {
		if strings.HasPrefix(prefix+name, typed) {
			completions = append(completions, prefix+name)
		}
	}
	return completions, cobra.ShellCompDirectiveNoFileComp
}

func (f *factory) completeContexts(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	kubeconfig, _ := f.newConfigLoader("").RawConfig()
	return filterCompletions("", typed, slices.Sorted(maps.Keys(kubeconfig.Contexts)))
}

func (o *tenantOptions) completeArguments(
	command *cobra.Command,
	args []string,
	typed string,
) ([]string, cobra.ShellCompDirective) {
	var names []string
	if len(args) == 1 && o.command == report.Explain {
		names = o.listLocalApps(command, args)
	} else if file, err := config.Load(cmp.Or(o.configPath, o.Getenv("TIERSECRET_CONFIG"))); err == nil && (len(args) == 0 || command.Flag("all") != nil) {
		tenants, _ := file.ListTenants()
		names = slices.Sorted(maps.Keys(tenants))
	}
	return filterCompletions("", typed, names)
}

func (o *tenantOptions) completeAppList(
	command *cobra.Command,
	args []string,
	typed string,
) ([]string, cobra.ShellCompDirective) {
	return filterCompletions(typed[:strings.LastIndexByte(typed, ',')+1], typed, o.listLocalApps(command, args))
}

func (o *tenantOptions) listLocalApps(command *cobra.Command, args []string) []string {
	o.selection = config.Selection{Names: append(slices.Clone(args), "tenant")[:1], AllowUnlisted: true}
	if applyEnvironment(command.Flags(), o.Getenv) != nil {
		return nil
	}
	tenants, err := o.newSelector().ListSelected()
	if err != nil {
		return nil
	}
	names := tenants[0].Apps
	if len(names) == 0 {
		apps, _ := tenants[0].Layout.Discover()
		for _, app := range apps {
			names = append(names, app.Name)
		}
	}
	return names
}
