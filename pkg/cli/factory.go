package cli

import (
	"cmp"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cli/process"
	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster/apidiscovery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/healthcheck"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/observe"
	"github.com/tiersecret/kubectl-tiersecret/pkg/report"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source/awssource"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source/localsource"
)

const (
	defaultRequestTimeout = 30 * time.Second
	// requestLogLevel is the verbosity from which kubectl also logs requests.
	requestLogLevel = 6
)

// factory has the global flags, and builds the clients that depend on them.
type factory struct {
	process.Environment

	console     *report.Console
	checker     *healthcheck.Runner
	verbosity   int
	configFlags *genericclioptions.ConfigFlags
	// loaderMutex guards the fields of configFlags that newConfigLoader overrides.
	loaderMutex sync.Mutex
}

func newFactory(environment process.Environment) *factory {
	return &factory{
		Environment: environment, console: report.NewConsole(environment.Streams.ErrOut),
		checker:     &healthcheck.Runner{Getenv: environment.Getenv},
		configFlags: genericclioptions.NewConfigFlags(false).WithDeprecatedPasswordFlag(),
	}
}

func (f *factory) addFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	f.configFlags.AddFlags(flags)
	// These are not klog's flags, through which client-go would log the bodies of Secrets.
	flags.IntVarP(&f.verbosity, "v", "v", 0, "log level; from 6, each request is logged, never its body")
	flags.String("vmodule", "", "has no effect")
	for name, usage := range map[string]string{
		"kubeconfig":      "the kubeconfig file",
		"namespace":       "the tenant's namespace (default: the config's, else the tenant's name)",
		"context":         "the kubeconfig context (default: the config's, else the current one)",
		"request-timeout": "how long to wait for one request to the cluster or to AWS (default: 30s)",
	} {
		flags.Lookup(name).Usage, flags.Lookup(name).DefValue = usage, ""
	}
	flags.VisitAll(func(flag *pflag.Flag) {
		flag.Hidden = !slices.Contains(
			[]string{"context", "kubeconfig", "namespace", "request-timeout", "v"},
			flag.Name,
		)
	})
	registerCompletion(root, "context", f.completeContexts)
}

func (f *factory) logRequest(format string, args ...any) {
	if f.verbosity >= requestLogLevel {
		f.console.Printf(format, args...)
	}
}

func (f *factory) getRequestTimeout(defaultTimeout time.Duration) (time.Duration, error) {
	timeout, err := clientcmd.ParseTimeout(cmp.Or(*f.configFlags.Timeout, "0"))
	if err != nil || timeout < 0 {
		return 0, usererror.New("--request-timeout %q is not a duration", *f.configFlags.Timeout).
			Hint("write it as 10s or 2m")
	}
	return cmp.Or(timeout, defaultTimeout), nil
}

func (f *factory) newObserver(
	awsProfile string,
	newSelector func() config.FileSelector,
) (*observe.Observer, *awssource.Provider, error) {
	timeout, err := f.getRequestTimeout(defaultRequestTimeout)
	options := awssource.Options{Stdin: f.Streams.In, Profile: awsProfile, Timeout: timeout, Log: f.logRequest}
	if stdin, isFile := f.Streams.In.(*os.File); isFile && term.IsTerminal(int(stdin.Fd())) {
		options.PromptOutput = f.Streams.ErrOut
	}
	aws, local := awssource.New(options), localsource.New(f.Streams.In, document.MaxBytes)
	providers := source.Providers{
		source.SecretsManager: aws,
		source.ParameterStore: aws,
		source.File:           local,
		source.Stdin:          local,
	}
	clusters := f.newClusterPool(timeout)
	return &observe.Observer{Sources: providers, Clusters: clusters, Now: time.Now, NewSelector: newSelector}, aws, err
}

func (f *factory) newClusterPool(timeout time.Duration) *cluster.Pool {
	load := func(contextName string) (*rest.Config, string, error) {
		return process.LoadRESTConfig(f.newConfigLoader(contextName), cmp.Or(*f.configFlags.APIServer, contextName))
	}
	return cluster.NewPool(cluster.Options{
		Load:          load,
		Timeout:       timeout,
		Log:           f.logRequest,
		NewDiscoverer: apidiscovery.New,
	})
}

// newConfigLoader returns the loader of ConfigFlags for another context, because a fleet can span several. It omits the
// timeout, which would disable in-cluster configuration and which package cluster applies, and never prompts for a
// password.
func (f *factory) newConfigLoader(contextName string) clientcmd.ClientConfig {
	f.loaderMutex.Lock()
	defer f.loaderMutex.Unlock()
	flags := f.configFlags
	defer func(context, timeout, password *string) {
		flags.Context, flags.Timeout, flags.Password = context, timeout, password
	}(flags.Context, flags.Timeout, flags.Password)
	if flags.Context, flags.Timeout = &contextName, nil; *flags.Password == "" {
		flags.Password = nil
	}
	return flags.ToRawKubeConfigLoader()
}
