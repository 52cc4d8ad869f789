package healthcheck

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/api"
	prometheus "github.com/prometheus/client_golang/api/prometheus/v1"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/verify"
)

func (r *Runner) prepareQuery(check config.PrometheusCheck) (runFunc, error) {
	template, err := r.newTransport(check)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, scope config.CheckScope) verify.Sample {
		return runQuery(ctx, check, scope, new(template))
	}, nil
}

func runQuery(
	ctx context.Context,
	check config.PrometheusCheck,
	scope config.CheckScope,
	transport *queryTransport,
) verify.Sample {
	refuseRedirect := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	client, err := api.NewClient(api.Config{
		Address: scope.Expand(check.URL),
		Client:  &http.Client{Transport: transport, CheckRedirect: refuseRedirect},
	})
	query, queryErr := scope.ExpandQuery(check.Query)
	if err != nil || queryErr != nil {
		return newErrorSample("has no valid URL or query with these names", "check its placeholders")
	}
	// Without a time, the server's clock applies.
	value, _, _, err := prometheus.NewAPI(client).Query(ctx, query, time.Time{})
	if err != nil {
		return describeQueryError(err, transport.statusCode, query)
	}
	return compareWithLimits(value, check, query)
}

// describeQueryError takes the status code of the last response, or 0.
func describeQueryError(err error, statusCode int, query string) verify.Sample {
	const urlHint = "check its url, which must be the address of Prometheus without /api/v1"
	connectionErr, isConnectionErr := errors.AsType[*net.OpError](err)
	_, isCertificateErr := errors.AsType[*tls.CertificateVerificationError](err)
	_, isTooLarge := errors.AsType[*http.MaxBytesError](err)
	response := fmt.Sprintf("got HTTP status %d from Prometheus", statusCode)
	switch {
	case isTooLarge:
		detail := fmt.Sprintf("got a response of more than %d bytes", maxResponseBytes)
		return newErrorSample(detail, "aggregate the series, as with sum or max")
	case isCertificateErr:
		return newErrorSample("cannot verify the certificate of Prometheus", "check its url and its caFile")
	case isConnectionErr:
		return newErrorSample("cannot reach Prometheus: "+connectionErr.Err.Error(), urlHint)
	case statusCode == 0, statusCode/100 == 2:
		return newErrorSample("got no valid response from Prometheus", urlHint)
	case statusCode/100 == 3:
		return newErrorSample(response+", and follows no redirect", "set its url to the final address")
	case statusCode == http.StatusUnauthorized, statusCode == http.StatusForbidden:
		return newErrorSample(response, "check the token that its bearerTokenFromEnv names")
	case statusCode == http.StatusNotFound:
		return newErrorSample(response, urlHint)
	case statusCode == http.StatusBadRequest:
		return newErrorSample(response+", which rejects the query", formatQueryHint(query))
	default:
		return newErrorSample(response, formatQueryHint(query))
	}
}
