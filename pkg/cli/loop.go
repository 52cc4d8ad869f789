package cli

import (
	"context"
	"log/slog"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery/git"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/loop"
	"github.com/tiersecret/kubectl-tiersecret/pkg/reconcile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/report"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source/awssource"
)

const (
	minInterval = time.Second
	maxInterval = 24 * time.Hour
	// Each pass reads every source, and AWS charges for each read. With events, a pass only makes up for a lost one.
	defaultInterval           = time.Minute
	defaultIntervalWithEvents = 15 * time.Minute

	loopFlagNames = "interval sqs-queue-url metrics-address"
	// singleRunFlagNames lift a guard, or describe one run. In a loop they would apply to every future change.
	singleRunFlagNames = "adopt reconfigure allow allow-removals allow-empty version-id version-stage dry-run no-push plan create-branch wait reason"
)

// loopOptions extends the options of apply or sync with --watch.
type loopOptions struct {
	commandOptions

	base           *deployOptions
	flags          *pflag.FlagSet
	isEnabled      bool
	interval       time.Duration
	queueURL       string
	metricsAddress string

	queue source.Ref
}

// addLoopFlags makes a command accept --watch. base is the part of its options that configures the Reconciler.
func addLoopFlags(command *cobra.Command, options commandOptions, base *deployOptions) {
	o := &loopOptions{commandOptions: options, base: base, flags: command.Flags()}
	o.flags.BoolVar(
		&o.isEnabled,
		"watch",
		false,
		"keep running, and reconcile at each --interval and on each event; logs to standard error",
	)
	const intervalUsage = "with --watch, how often to reconcile all tenants (default: 1m, or 15m with --sqs-queue-url)"
	o.flags.DurationVar(&o.interval, "interval", 0, intervalUsage)
	o.flags.StringVar(
		&o.queueURL, "sqs-queue-url", "", "with --watch, the SQS queue that receives the sources' EventBridge events",
	)
	o.flags.StringVar(
		&o.metricsAddress, "metrics-address", "", "with --watch, the HOST:PORT on which to serve /metrics and /healthz",
	)
	command.RunE = newRunFunc(o)
}

func (o *loopOptions) Complete(command *cobra.Command, args []string) error {
	switch {
	case o.flags.Changed("interval"):
	case o.queueURL != "":
		o.interval = defaultIntervalWithEvents
	default:
		o.interval = defaultInterval
	}
	return o.commandOptions.Complete(command, args)
}

func (o *loopOptions) Validate() (err error) {
	for name := range strings.FieldsSeq(loopFlagNames) {
		if o.flags.Changed(name) && !o.isEnabled {
			return usererror.New("--%s does nothing by itself", name).Hint("add --watch")
		}
	}
	for name := range strings.FieldsSeq(singleRunFlagNames) {
		if flag := o.flags.Lookup(name); o.isEnabled && flag != nil && flag.Value.String() != flag.DefValue {
			return usererror.New("--%s applies to a single run, and cannot be used with --watch", name).
				Hint("omit it, or run the command once without --watch")
		}
	}
	if o.interval < minInterval || o.interval > maxInterval {
		return usererror.New("--interval is %s, and must be from %s to %s", o.interval, minInterval, maxInterval).
			Hint("write it as 30s or 5m; --sqs-queue-url reacts to a change sooner")
	}
	if o.flags.Changed("sqs-queue-url") {
		if o.queue, err = awssource.ParseQueueURL(o.queueURL); err != nil {
			return usererror.New("--sqs-queue-url: %w", err)
		}
	}
	return o.commandOptions.Validate()
}

func (o *loopOptions) Run(ctx context.Context) error {
	if !o.isEnabled {
		return o.commandOptions.Run(ctx)
	}
	base := o.base
	options := loop.Options{
		Tenants:          base.newSelector(),
		ValidateTenants:  base.validateRunnableChecks,
		Operation:        base.operation,
		UpdatesCheckouts: base.git.Mode != git.ModeRead,
		Orchestration:    base.newOrchestrationOptions(),
		Interval:         o.interval,
		MetricsAddress:   o.metricsAddress,
		Logger:           o.newLogger(),
		Getenv:           base.Getenv,
		NewClients:       o.newClients,
	}
	options.Orchestration.RollbackOnFailure = new(base.rollbackOnFailure || !o.flags.Changed("rollback-on-failure"))
	if err := loop.Run(ctx, options); err != nil {
		return base.printReport(report.Report{Err: err})
	}
	return nil
}

func (o *loopOptions) newLogger() *slog.Logger {
	options := &slog.HandlerOptions{Level: slog.LevelInfo}
	if o.base.verbosity > 0 {
		options.Level = slog.LevelDebug
	}
	if o.base.output == jsonOutput {
		return slog.New(slog.NewJSONHandler(o.base.Streams.ErrOut, options))
	}
	return slog.New(slog.NewTextHandler(o.base.Streams.ErrOut, options))
}

func (o *loopOptions) newClients() loop.Clients {
	base := *o.base
	// Complete has reported the only error, an invalid --request-timeout.
	base.observer, base.aws, _ = base.newObserver(base.awsProfile, base.newSelector)
	clients := loop.Clients{
		Reconciler:  reconcile.New(base.observer, base.checker, base.parallelism, nil),
		Verifier:    base.newVerifier(),
		Deliveries:  base.listDeliveries(base.git),
		CreateEvent: base.observer.Clusters.CreateEvent,
	}
	if o.queueURL != "" {
		clients.Queue = base.aws.NewQueue(o.queue)
	}
	return clients
}
