package parallel

import (
	"context"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

// RunUntilCanceled returns when read does or when ctx is canceled. A blocked read of a terminal or a pipe
// cannot be interrupted, so its goroutine is abandoned.
func RunUntilCanceled[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var result, zero T
	done := make(chan error, 1)
	go func() {
		done <- usererror.Catch(func() (err error) {
			result, err = read()
			return err
		})
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return zero, ctx.Err()
	}
}
