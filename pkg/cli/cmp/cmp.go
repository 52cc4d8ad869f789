// Package cmp has the commands that Argo CD runs in the plugin's sidecar. Argo CD starts them for every render,
// so this package must not import the AWS SDK or cli-runtime's ConfigFlags, which would triple their start-up time.
package cmp

import (
	"context"
	"os"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/tiersecret/kubectl-tiersecret/pkg/argocd/plugin"
	"github.com/tiersecret/kubectl-tiersecret/pkg/cli/process"
	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
)

// Argo CD kills a plugin after a minute, with a message that has no cause. These timeouts expire before that.
const (
	requestTimeout  = 10 * time.Second
	generateTimeout = 50 * time.Second
)

// ClientFactory returns the client of Argo CD's cluster. defaultTimeout applies to each request unless the user set
// another.
type ClientFactory func(defaultTimeout time.Duration) (*cluster.Client, error)

// NewSidecarCommand returns the root command of tiersecret-cmp, which uses KUBECONFIG or the pod's service account.
func NewSidecarCommand(environment process.Environment) *cobra.Command {
	command := NewCommand(environment, func(timeout time.Duration) (*cluster.Client, error) {
		load := func(string) (*rest.Config, string, error) {
			rules := clientcmd.NewDefaultClientConfigLoadingRules()
			rules.MigrationRules = nil
			return process.LoadRESTConfig(
				clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{}),
				"",
			)
		}
		return cluster.NewPool(cluster.Options{Load: load, Timeout: timeout, Log: func(string, ...any) {}}).
			GetClient("")
	})
	command.Use = "tiersecret-cmp"
	command.Version = environment.Version
	return command
}

// NewCommand returns the command cmp, with its subcommands.
func NewCommand(environment process.Environment, newClient ClientFactory) *cobra.Command {
	command := &cobra.Command{
		Use:     "cmp",
		Args:    process.RequireArgs(0, 0),
		Short:   "The Argo CD Config Management Plugin",
		Long:    "Argo CD runs these commands in the plugin's sidecar, as the program tiersecret-cmp. Run them locally to try a render.",
		Example: "  kubectl-tiersecret cmp parameters",
		RunE:    func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(newGenerateCommand(environment, newClient), newParametersCommand(environment))
	return command
}

type generateOptions struct {
	process.Environment

	newClient ClientFactory
	directory string
	request   plugin.Request
}

func newGenerateCommand(environment process.Environment, newClient ClientFactory) *cobra.Command {
	o := &generateOptions{Environment: environment, newClient: newClient}
	return &cobra.Command{
		Use:   "generate",
		Args:  process.RequireArgs(0, 0),
		Short: "Print the manifests in the working directory, with the published hash injected",
		Long: `Build the app in the working directory, and inject the entry that apply --argocd published.
It reads one ConfigMap and no source. Without an entry it prints no manifest and fails.`,
		Example: `  # What Argo CD would get
  cd apps/web
  ARGOCD_APP_NAME=web ARGOCD_APP_NAMESPACE=tenant-a ARGOCD_APP_SOURCE_PATH=apps/web \
    kubectl-tiersecret cmp generate`,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := o.Complete(); err != nil {
				return err
			}
			return o.Run(command.Context())
		},
	}
}

// Complete reads and validates the request from the variables that Argo CD sets.
func (o *generateOptions) Complete() (err error) {
	o.directory, err = os.Getwd()
	if err != nil {
		return err
	}
	o.request, err = plugin.ParseRequest(o.Getenv, o.directory)
	return err
}

func (o *generateOptions) Run(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, generateTimeout)
	defer cancel()
	client, err := o.newClient(requestTimeout)
	if err != nil {
		return err
	}
	manifests, err := plugin.Generate(ctx, client, o.request, o.directory)
	if err == nil {
		_, err = o.Streams.Out.Write(manifests)
	}
	return err
}

func newParametersCommand(environment process.Environment) *cobra.Command {
	return &cobra.Command{
		Use:     "parameters",
		Args:    process.RequireArgs(0, 0),
		Short:   "Print the plugin's parameters, for Argo CD's user interface",
		Example: "  kubectl-tiersecret cmp parameters",
		RunE: func(*cobra.Command, []string) error {
			announcement, err := plugin.MarshalParameters()
			if err == nil {
				_, err = environment.Streams.Out.Write(announcement)
			}
			return err
		},
	}
}
