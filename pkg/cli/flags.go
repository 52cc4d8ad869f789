package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/tiersecret/kubectl-tiersecret/pkg/check"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/report"
)

const defaultParallelism = 16

// addFlags adds the flags that every command about tenants has, and then the further groups.
func (o *tenantOptions) addFlags(command *cobra.Command, groups ...func(*cobra.Command)) {
	flags := command.Flags()
	flags.StringVar(&o.configPath, "config", "", "the config file (default: tiersecret.yaml, if it exists)")
	flags.StringArrayVar(
		&o.sourceURLs,
		"source",
		nil,
		"aws-sm://NAME, aws-ssm://NAME, a file, or - for standard input; repeat it for tiers, lowest first (default: aws-sm://{tenant})",
	)
	flags.StringVar(&o.settings.Role, "role", "", "the IAM role to assume for the tenant's own sources")
	flags.StringVar(
		&o.awsProfile,
		"aws-profile",
		"",
		"the profile in the AWS configuration (default: AWS_PROFILE, else the default one)",
	)
	flags.StringSliceVar(
		&o.settings.Apps, "apps", nil, "the tenant's apps, instead of the entries of the apps directory",
	)
	flags.StringVar(&o.settings.AppsDir, "apps-dir", "", "the directory with an entry for each app (default: apps)")
	flags.StringVar(
		&o.settings.AppPath,
		"app-path",
		"",
		"a pattern such as apps/{app}/overlays/{tenant}, whose matches are the apps; instead of --apps-dir",
	)
	flags.Bool(
		string(operation.GuardUnknownApps),
		false,
		"accept a name in _perApp that looks like a typo, or like an app's name before a rename",
	)
	flags.Bool(string(operation.GuardEmpty), false, "accept an empty document, or an empty list of apps")

	flags.Bool("immutable", true, "name each Secret after its hash, and never change it")
	flags.Bool("argocd", false, "deliver the hashes through the Argo CD plugin")
	flags.StringVar(
		&o.settings.ArgoCD.Context, "argocd-context", "", "the context of Argo CD's cluster (default: the tenant's)",
	)
	flags.StringVar(
		&o.settings.ArgoCD.Namespace, "argocd-namespace", "", "the namespace of the Applications (default: argocd)",
	)
	flags.StringVar(
		&o.settings.ArgoCD.PublishAs, "publish-as", "", "the name of the published ConfigMap (default: the tenant's)",
	)

	if o.command != report.Render {
		flags.StringVarP(&o.output, "output", "o", o.outputFormats[0], strings.Join(o.outputFormats, " or "))
		registerCompletion(
			command, "output", cobra.FixedCompletions(o.outputFormats, cobra.ShellCompDirectiveNoFileComp),
		)
	}
	plansEdits := o.operation.Kind.FollowsSources() && o.operation.Kind != operation.Inspect
	if plansEdits || o.command == report.Validate {
		o.addAllowFlag(command)
	}
	registerCompletion(command, "apps", o.completeAppList)
	registerCompletion(command, "argocd-context", o.completeContexts)
	command.ValidArgsFunction = o.completeArguments
	for _, addGroup := range groups {
		addGroup(command)
	}
}

func (o *tenantOptions) addShowAllFlag(command *cobra.Command) {
	command.Flags().
		BoolVar(&o.showAll, "show-all", false, "print every app and key path, instead of counting long runs of equal changes")
}

func (o *tenantOptions) addVersionFlags(command *cobra.Command) {
	command.Flags().
		StringVar(&o.settings.VersionID, "version-id", "", "read this version of the tenant's own source in this run; a unique prefix is enough")
	command.Flags().
		StringVar(&o.settings.VersionStage, "version-stage", "", "read the version of the tenant's own source that has this stage or label")
}

func (o *tenantOptions) addOnlyFlag(command *cobra.Command) {
	command.Flags().StringSliceVar(&o.operation.Only, "only", nil, "limit the run, and its pruning, to these apps")
	registerCompletion(command, "only", o.completeAppList)
}

func (o *tenantOptions) addFleetFlags(command *cobra.Command) {
	command.Flags().BoolVar(&o.selection.All, "all", false, "every tenant in the config")
	command.Flags().IntVar(&o.parallelism, "parallel", defaultParallelism, "how many tenants to process concurrently")
	command.Flags().
		StringVar(&o.selection.Shard, "shard", "", "I/N: only part I, counted from 0, of N stable parts of the tenants")
}

func (o *tenantOptions) addAllowFlag(command *cobra.Command) {
	const usage = "make the errors of the checks with these codes warnings, for this run"
	command.Flags().StringSliceVar(&o.operation.AllowedCodes, "allow", nil, usage)
	completeCodes := cobra.FixedCompletions(check.ListErrorCodes(), cobra.ShellCompDirectiveNoFileComp)
	registerCompletion(command, "allow", completeCodes)
}

func addAdoptFlag(command *cobra.Command) {
	command.Flags().
		Bool(string(operation.GuardUnmanaged), false, "adopt existing unmanaged Secrets, and replace secretKeyRef entries that reference a different Secret")
}

func addReconfigureFlag(command *cobra.Command) {
	command.Flags().
		Bool(string(operation.GuardConfig), false, "replace the tenant's recorded sources, naming or delivery")
}

func addAllowRemovalsFlag(command *cobra.Command) {
	command.Flags().
		Bool(string(operation.GuardRemovals), false, "accept a version that removes all common keys, or over half of the key paths")
}

func (o *tenantOptions) addCreateNamespaceFlag(command *cobra.Command) {
	command.Flags().
		BoolVar(&o.operation.CreateNamespace, "create-namespace", false, "create the tenant's namespace if it does not exist")
}

func (o *tenantOptions) addOnlyCrashingFlag(command *cobra.Command) {
	command.Flags().
		BoolVar(&o.onlyCrashing, "only-crashing", false, "write only for apps in a crash loop, and only versions saved after their Secret last changed")
}

func (o *tenantOptions) addGitFlags(command *cobra.Command) {
	command.Flags().
		StringVar(&o.settings.Git.Remote, "remote", "", "the Git remote (default: the branch's upstream, else origin)")
	command.Flags().
		StringVar(&o.settings.Git.Branch, "branch", "", "the remote branch (default: the branch's upstream)")
}

func (o *tenantOptions) addOfflineFlag(command *cobra.Command) {
	command.Flags().
		BoolVar(&o.operation.Offline, "offline", false, "for previews: read no cluster, so nothing checks the Secrets or the holds")
}
