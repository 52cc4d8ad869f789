package healthcheck

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/verify"
)

func TestValidateFindsWhatIsMissing(t *testing.T) {
	for expected, check := range map[string]config.HealthCheck{
		`the program "no-such-program" is missing`: {Command: &config.CommandCheck{Program: "no-such-program"}},
		"or not executable":                        {Command: &config.CommandCheck{Program: "./runner.go"}},
		"UNSET of bearerTokenFromEnv is not set":   {Prometheus: &config.PrometheusCheck{BearerTokenFromEnv: "UNSET"}},
		"has a control character":                  {Prometheus: &config.PrometheusCheck{BearerTokenFromEnv: "TWO_LINES"}},
		"cannot read caFile":                       {Prometheus: &config.PrometheusCheck{CAFile: "missing.pem"}},
		"has no certificate":                       {Prometheus: &config.PrometheusCheck{CAFile: "runner.go"}},
	} {
		valid := newQueryCheck(startServer(t, func(http.ResponseWriter, *http.Request) { t.Error("a query was sent") }))
		err := newRunner().Validate([]config.HealthCheck{valid, check})
		if err == nil || !strings.Contains(err.Error(), expected) || strings.Contains(err.Error(), "CANARY") {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}

func TestConcurrencyIsBoundedForEachCheck(t *testing.T) {
	arrivals, release := make(chan struct{}, verify.MaxConcurrentRuns+1), make(chan struct{})
	url := startServer(t, func(writer http.ResponseWriter, request *http.Request) {
		if request.FormValue("query") == "slow" {
			arrivals <- struct{}{}
			<-release
		}
		_, _ = io.WriteString(writer, formatVector("0"))
	})
	runner, fast, slow := newRunner(), newQueryCheck(url), newQueryCheck(url)
	slow.Name, slow.Prometheus.Query = "slow", "slow"
	var runs sync.WaitGroup
	defer runs.Wait()
	defer close(release)
	for range verify.MaxConcurrentRuns {
		runs.Go(func() { runner.Run(t.Context(), slow, newScope()) })
		<-arrivals
	}
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if sample := runner.Run(ctx, slow, newScope()); !strings.Contains(sample.Detail, "could not start in time") {
		t.Errorf("a run beyond the limit has the sample %+v", sample)
	}
	if sample := runner.Run(t.Context(), fast, newScope()); sample.Outcome != verify.OutcomePassed {
		t.Errorf("another check has the sample %+v", sample)
	}
}
