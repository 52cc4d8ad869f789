package awssource

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"golang.org/x/time/rate"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
)

const maxAttempts = 6

// parameterStoreRate is Parameter Store's default quota, in requests per second for one account and region.
const parameterStoreRate = 40

func newStandardRetryer() *retry.Standard {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts = maxAttempts
		o.RateLimiter = ratelimit.None // with a shared retry budget, one throttled tenant would fail the others
		o.Backoff = retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) {
			return rand.N(100 * time.Millisecond << min(attempt, maxAttempts)), nil
		})
	})
}

// parameterStoreRetryer limits one client to parameterStoreRate from its first throttled request on, so that an account
// with higher throughput is not slowed down. It retries throttled requests until the timeout, because other clients
// share the quota. Other errors get maxAttempts.
type parameterStoreRetryer struct {
	*retry.Standard

	limiter *rate.Limiter
}

func newParameterStoreRetryer() aws.Retryer {
	return parameterStoreRetryer{newStandardRetryer(), rate.NewLimiter(rate.Inf, 1)}
}

// MaxAttempts returns 0, for no limit. RetryDelay enforces the limit instead, because it receives the error.
func (parameterStoreRetryer) MaxAttempts() int { return 0 }

func (r parameterStoreRetryer) RetryDelay(attempt int, err error) (time.Duration, error) {
	if retry.IsErrorThrottles(retry.DefaultThrottles).IsErrorThrottle(err).Bool() {
		r.limiter.SetLimit(parameterStoreRate)
		return r.Standard.RetryDelay(
			min(attempt, 3),
			err,
		) // the limiter spaces the requests, so a long backoff only uses up the timeout
	}
	if attempt >= maxAttempts {
		return 0, &retry.MaxAttemptsError{Attempt: attempt, Err: err}
	}
	return r.Standard.RetryDelay(attempt, err)
}

func (r parameterStoreRetryer) GetAttemptToken(ctx context.Context) (func(error) error, error) {
	// Limiter.Wait would report an expiring deadline with an error that is not context.DeadlineExceeded.
	if err := parallel.Sleep(ctx, r.limiter.Reserve().Delay()); err != nil {
		return nil, err
	}
	return r.Standard.GetAttemptToken(ctx)
}
