package loop

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/metrics"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

const (
	// stallTimeout is how long a pass over the fleet may be overdue before /healthz fails. An outage only makes passes
	// fail, so it causes no restart.
	stallTimeout = 30 * time.Minute

	httpTimeout          = 10 * time.Second
	maxHeaderBytes       = 16 << 10
	maxConcurrentScrapes = 4
)

type counters struct {
	passSeconds           prometheus.Histogram
	deliveries, rollbacks prometheus.Counter
	messages, verdicts    *prometheus.CounterVec
}

func newCounters() *counters {
	c := &counters{
		passSeconds: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name:    "tiersecret_pass_duration_seconds",
			Help:    "Duration of the passes.",
			Buckets: prometheus.ExponentialBuckets(0.025, 4, 7),
		}),
		deliveries: prometheus.NewCounter(
			prometheus.CounterOpts{
				Name: "tiersecret_deliveries_total",
				Help: "Number of times that a tenant's change was delivered.",
			},
		),
		rollbacks: prometheus.NewCounter(
			prometheus.CounterOpts{
				Name: "tiersecret_rollbacks_total",
				Help: "Number of rollbacks and reverts that the loop recorded.",
			},
		),
		messages: prometheus.NewCounterVec(
			prometheus.CounterOpts{
				Name: "tiersecret_queue_messages_total",
				Help: "Number of messages received, by result: matched, ignored or malformed.",
			},
			[]string{"result"},
		),
	}
	c.verdicts = prometheus.NewCounterVec(
		prometheus.CounterOpts{
			Name: "tiersecret_verdicts_total",
			Help: "Number of changes that were verified, by verdict.",
		},
		[]string{"verdict"},
	)
	for _, verdict := range []state.Verdict{state.VerdictPassed, state.VerdictFailed, state.VerdictUnverified} {
		c.verdicts.WithLabelValues(string(verdict))
	}
	for _, result := range []string{messageMatched, messageIgnored, messageMalformed} {
		c.messages.WithLabelValues(result) // increase() misses the first increment of an absent series
	}
	return c
}

// startServer serves /metrics and /healthz until stop is called, if there is an address.
func (l *loop) startServer(ctx context.Context) (stop func(), err error) {
	if l.MetricsAddress == "" {
		return func() {}, nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", l.MetricsAddress)
	if err != nil {
		return nil, usererror.New("cannot serve --metrics-address %q: %w", l.MetricsAddress, err).
			Hint("pass a free port, as :9090 or 127.0.0.1:9090")
	}
	server := &http.Server{
		Handler: l.newHandler(), ReadTimeout: httpTimeout, WriteTimeout: httpTimeout, MaxHeaderBytes: maxHeaderBytes,
		ErrorLog: slog.NewLogLogger(l.Logger.Handler(), slog.LevelWarn),
	}
	l.Logger.Info("serving metrics", "address", listener.Addr().String())
	go func() { _ = server.Serve(listener) }() // if it ends early, the liveness probe fails
	return func() { _ = server.Close() }, nil
}

func (l *loop) newHandler() http.Handler {
	newGauge := func(name, help string, getValue func() float64) prometheus.Collector {
		return prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, getValue)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		metrics.NewCollector(l.tracker.listGauges),
		l.counters.passSeconds,
		l.counters.deliveries,
		l.counters.rollbacks,
		l.counters.messages,
		l.counters.verdicts,
		newGauge(
			"tiersecret_config_invalid",
			"1 if the configuration is invalid, or rejects the tenants as a whole.",
			func() float64 {
				return metrics.ConvertBool(!l.inventory.isValid() || l.fleetError.isFailing())
			},
		),
		newGauge("tiersecret_queue_failing", "1 if the last receive or delete of messages failed.", func() float64 {
			return metrics.ConvertBool(l.receiveError.isFailing() || l.deleteError.isFailing())
		}),
		newGauge("tiersecret_last_pass_timestamp_seconds", "When a pass over all tenants last ended.", func() float64 {
			return float64(l.lastFleetPass.Load().Unix())
		}),
	)

	mux := http.NewServeMux()
	// The default gatherer has the metrics of the Go runtime and of the process.
	mux.Handle(
		"GET /metrics",
		promhttp.HandlerFor(
			prometheus.Gatherers{registry, prometheus.DefaultGatherer},
			promhttp.HandlerOpts{MaxRequestsInFlight: maxConcurrentScrapes},
		),
	)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		if elapsed := time.Since(*l.lastFleetPass.Load()); elapsed > l.Interval+stallTimeout {
			http.Error(
				w, fmt.Sprintf("no pass has ended for %s", elapsed.Round(time.Second)), http.StatusServiceUnavailable,
			)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return mux
}
