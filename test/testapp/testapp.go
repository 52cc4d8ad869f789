// Package testapp stands in for the processes of running pods. Their error rate follows the value that they read.
package testapp

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"regexp"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/tiersecret/kubectl-tiersecret/test/kubelet"
)

// MarkerErrors in a value makes half of a pod's requests fail. The pod stays ready.
const MarkerErrors = "ERRORS"

const requestsPerScrape = 10

// App is the pods of some namespaces. A pod's label "app" names its app.
type App struct {
	Client     coreclient.CoreV1Interface
	Namespaces []string
}

// NewHandler serves /metrics, where each scrape adds to http_requests_total and http_errors_total. For tests without
// Prometheus it also serves /api/v1/query, which returns the error ratio of the namespace and the app in the query.
func (a App) NewHandler() http.Handler {
	labels, registry := []string{"namespace", "app"}, prometheus.NewRegistry()
	requests := prometheus.NewCounterVec(prometheus.CounterOpts{Name: "http_requests_total"}, labels)
	failures := prometheus.NewCounterVec(prometheus.CounterOpts{Name: "http_errors_total"}, labels)
	registry.MustRegister(requests, failures)
	mux := http.NewServeMux()
	mux.HandleFunc("/metrics", func(writer http.ResponseWriter, request *http.Request) {
		for _, namespace := range a.Namespaces {
			for app, ratio := range a.readErrorRatios(request.Context(), namespace) {
				requests.WithLabelValues(namespace, app).Add(requestsPerScrape)
				failures.WithLabelValues(namespace, app).Add(requestsPerScrape * ratio)
			}
		}
		promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(writer, request)
	})
	mux.HandleFunc("/api/v1/query", a.serveQuery)
	return mux
}

func (a App) serveQuery(writer http.ResponseWriter, request *http.Request) {
	series := ""
	if names := regexp.MustCompile(`namespace="(.*)", app="(.*)"`).
		FindStringSubmatch(request.FormValue("query")); names != nil {
		if ratio, exists := a.readErrorRatios(request.Context(), names[1])[names[2]]; exists {
			series = fmt.Sprintf(`{"metric":{},"value":[1,"%g"]}`, ratio)
		}
	}
	fmt.Fprintf(writer, `{"status":"success","data":{"resultType":"vector","result":[%s]}}`, series)
}

// readErrorRatios returns that of each app's worst running pod. It omits what it cannot read, as a failed scrape would.
func (a App) readErrorRatios(ctx context.Context, namespace string) map[string]float64 {
	pods, err := a.Client.Pods(namespace).List(ctx, metav1.ListOptions{FieldSelector: "status.phase=Running"})
	if err != nil {
		return nil
	}
	ratios := map[string]float64{}
	for _, pod := range pods.Items {
		values, err := kubelet.ReadValues(ctx, a.Client, &pod)
		if err != nil || pod.DeletionTimestamp != nil {
			continue
		}
		ratio := 0.0
		if bytes.Contains(values, []byte(MarkerErrors)) {
			ratio = 0.5
		}
		ratios[pod.Labels["app"]] = max(ratios[pod.Labels["app"]], ratio)
	}
	return ratios
}
