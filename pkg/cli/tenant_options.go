package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tiersecret/kubectl-tiersecret/pkg/check"
	"github.com/tiersecret/kubectl-tiersecret/pkg/cli/process"
	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery/argocd"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery/git"
	"github.com/tiersecret/kubectl-tiersecret/pkg/inspect"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/render"
	"github.com/tiersecret/kubectl-tiersecret/pkg/observe"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/report"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source/awssource"
)

const (
	textOutput       = "text"
	jsonOutput       = "json"
	markdownOutput   = "markdown"
	prometheusOutput = "prometheus"
)

// tenantOptions is the part of every command's options that selects and configures tenants.
type tenantOptions struct {
	*factory

	command     report.Command
	operation   operation.Operation
	settings    config.Flags
	selection   config.Selection
	configPath  string
	sourceURLs  []string
	awsProfile  string
	parallelism int
	output      string
	// outputFormats are the values that -o accepts.
	outputFormats []string
	showAll       bool
	onlyCrashing  bool
	// isFleet reports that the run is for all tenants, or applies a plan that was made for them.
	isFleet bool
	// key is the key path that status or explain is limited to.
	key string

	observer *observe.Observer
	aws      *awssource.Provider
}

func newPreview(kind operation.Kind) operation.Operation {
	return operation.Operation{Kind: kind, Mode: operation.ModePreview}
}

func newOfflineInspection() operation.Operation {
	return operation.Operation{Kind: operation.Inspect, Mode: operation.ModePreview, Offline: true}
}

func newTenantOptions(f *factory, command report.Command, op operation.Operation) tenantOptions {
	return tenantOptions{
		factory:       f,
		command:       command,
		operation:     op,
		parallelism:   1,
		output:        textOutput,
		outputFormats: []string{textOutput, jsonOutput},
	}
}

// Complete applies the TIERSECRET_* variables, and takes args as the tenants' names.
func (o *tenantOptions) Complete(command *cobra.Command, args []string) (err error) {
	flags := command.Flags()
	o.selection.Names, o.operation.HintFlags = args, formatHintFlags(flags)
	if err := applyEnvironment(flags, o.Getenv); err != nil {
		return err
	}
	o.settings.Context, o.settings.Namespace = *o.configFlags.Context, *o.configFlags.Namespace
	o.settings.Immutable = getOptionalFlag(flags, "immutable", flags.GetBool)
	o.settings.ArgoCD.Enabled = getOptionalFlag(flags, "argocd", flags.GetBool)
	o.settings.Apps, o.operation.Only = trimNames(o.settings.Apps), trimNames(o.operation.Only)
	o.isFleet = o.selection.All
	o.operation.Reason = strings.TrimSpace(o.operation.Reason)
	if o.onlyCrashing {
		o.operation.Kind = operation.Heal
	}
	for _, guard := range operation.ListGuards() {
		if isLifted, _ := flags.GetBool(string(guard)); isLifted { // it is false if the command lacks the flag
			o.operation.LiftedGuards = append(o.operation.LiftedGuards, guard)
		}
	}
	for _, url := range o.sourceURLs {
		o.settings.Sources = append(o.settings.Sources, config.TierEntry{URL: url})
	}
	o.observer, o.aws, err = o.newObserver(o.awsProfile, o.newSelector)
	return err
}

func (o *tenantOptions) Validate() error {
	switch {
	case !slices.Contains(o.outputFormats, o.output):
		return usererror.New("the output format %q is unknown", o.output).
			Hint("use -o %s", strings.Join(o.outputFormats, " or -o "))
	case o.parallelism < 1:
		return usererror.New("--parallel is %d, and must be at least 1", o.parallelism).
			Hint("use 1 to process the tenants one by one")
	case o.operation.Only != nil && len(o.operation.Only) == 0:
		return usererror.New("--only names no app").Hint("name some, or omit it for all")
	case slices.Contains(o.operation.Changes.Keys, ""):
		return usererror.New("--key names no key").Hint("name one, as in --key datasource.url")
	case o.operation.Lifts(operation.GuardConfig) && (o.operation.Only != nil || o.onlyCrashing):
		return usererror.New("--reconfigure applies to a whole tenant").Hint("omit --only and --only-crashing")
	case len(o.selection.Names) > 1 && slices.ContainsFunc(o.selection.Names, isFlagValue):
		return usererror.New("a flag's value would be taken for a tenant").
			Hint("join it to its flag, as in --immutable=false or --dry-run=server")
	default:
		return check.ValidateAllowedCodes(o.operation.AllowedCodes)
	}
}

func isFlagValue(argument string) bool {
	return slices.Contains([]string{"true", "false", dryRunNone, dryRunClient, dryRunServer}, strings.ToLower(argument))
}

func (o *tenantOptions) newSelector() config.FileSelector {
	return config.FileSelector{Path: o.configPath, Selection: o.selection, Flags: o.settings, IsFleet: o.isFleet}
}

// listDeliveries returns every delivery, in the order in which they are asked for the app list.
func (o *tenantOptions) listDeliveries(gitDelivery git.Delivery) []delivery.Delivery {
	gitDelivery.Parallelism, gitDelivery.KustomizeFlags = o.parallelism, render.ReadKustomizeFlags(o.Getenv)
	return []delivery.Delivery{gitDelivery, argocd.Delivery{Clusters: o.observer.Clusters, Parallelism: o.parallelism}}
}

func (o *tenantOptions) newInspector() *inspect.Inspector {
	return &inspect.Inspector{
		Observer:       o.observer,
		Deliveries:     o.listDeliveries(git.Delivery{Mode: git.ModeRead}),
		Parallelism:    o.parallelism,
		ReportProgress: o.console.PrintProgress,
	}
}

// runInspection selects the tenants, passes them to inspectTenants, and prints its results.
func (o *tenantOptions) runInspection(
	inspectTenants func(*inspect.Inspector, []config.Tenant) ([]inspect.Result, error),
) error {
	result := report.Report{Key: o.key}
	var tenants []config.Tenant
	if tenants, result.Err = o.newSelector().ListSelected(); result.Err == nil {
		var results []inspect.Result
		results, result.Err = inspectTenants(o.newInspector(), tenants)
		result.AddInspections(results)
	}
	return o.printReport(result)
}

// printReport prints the report, and returns the exit code that it calls for.
func (o *tenantOptions) printReport(result report.Report) (err error) {
	result.Command, result.Operation, result.IsFleet = o.command, o.operation, o.isFleet
	switch {
	case o.output == jsonOutput:
		err = result.WriteJSON(o.Streams.Out)
	case o.output == markdownOutput:
		err = result.WriteMarkdown(o.Streams.Out)
	case o.output == prometheusOutput && o.command == report.Status:
		err = result.WritePrometheus(o.Streams.Out)
	case o.command != report.Render:
		err = result.WriteText(
			o.Streams.Out,
			report.TextOptions{AllowColor: o.Getenv("NO_COLOR") == "", ShowAll: o.showAll},
		)
	}
	o.console.PrintProblems(result)
	switch {
	case err != nil:
		return usererror.New("cannot print the report: %w", err)
	case result.HasFailed():
		return process.ErrExitFailure
	case result.IsIncomplete():
		return process.ErrExitDifference
	default:
		return nil
	}
}
