package notify

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json/v2"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

const (
	// DefaultTimeout bounds all attempts at one notification.
	DefaultTimeout = 5 * time.Second
	maxAttempts    = 3
	// retryDelay grows with each attempt.
	retryDelay = 250 * time.Millisecond
)

// Webhook is a configured notification with its URL. No error has any part of the URL.
type Webhook struct {
	config.Notification
	Timeout time.Duration
	url     sensitive.Bytes
}

// NewWebhooks returns the webhooks whose variable has a URL, and an error for each of the others.
func NewWebhooks(notifications []config.Notification, getenv func(string) string) ([]Webhook, error) {
	var webhooks []Webhook
	var errs []error
	for _, notification := range notifications {
		variable := notification.URLFromEnv
		address := strings.TrimSpace(getenv(variable)) // a Secret that was made with echo ends in a newline
		parsed, err := url.Parse(address)
		switch {
		case address == "":
			errs = append(errs, usererror.New("notifications: the environment variable %s is not set", variable).
				Hint("set it to the webhook's URL"))
		case err != nil || parsed.Host == "" || parsed.Scheme != "https" && parsed.Scheme != "http":
			errs = append(errs, usererror.New("notifications: %s does not contain an HTTP or HTTPS URL", variable).
				Hint("set it to the webhook's URL, without quotes"))
		default:
			webhooks = append(webhooks, Webhook{notification, DefaultTimeout, sensitive.New([]byte(address))})
		}
	}
	return webhooks, errors.Join(errs...)
}

// selectEvent returns the name under which the webhook receives an event, or "". A rollback implies a failure.
func (w Webhook) selectEvent(event config.Event) config.Event {
	switch {
	case w.Receives(event):
		return event
	case event == config.EventRolledBack && w.Receives(config.EventFailed):
		return config.EventFailed
	default:
		return ""
	}
}

// Send posts the message. It repeats a request that got no response, 429 or a server error, until the timeout.
func (w Webhook) Send(ctx context.Context, message Message) error {
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, w.Timeout)
	defer cancel()
	for attempt := 1; ; attempt++ {
		isRetryable, err := w.post(ctx, body)
		if err == nil {
			return nil
		}
		if !isRetryable || attempt == maxAttempts || parallel.Sleep(ctx, retryDelay*time.Duration(attempt)) != nil {
			return usererror.New("cannot notify the webhook in %s: %w", w.URLFromEnv, err)
		}
	}
}

func (w Webhook) post(ctx context.Context, body []byte) (isRetryable bool, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, string(w.url.Reveal()), bytes.NewReader(body))
	if err != nil {
		return false, errors.New("the URL is invalid")
	}
	request.Header.Set("Content-Type", "application/json")
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	_, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch { // the client's errors quote the URL or its host
	case ctx.Err() != nil && err != nil:
		return false, fmt.Errorf("no response within %s", w.Timeout)
	case isUntrusted:
		return false, errors.New("the server's certificate is not trusted")
	case err != nil:
		return true, errors.New("the connection failed")
	}
	_ = response.Body.Close()
	status := response.StatusCode
	if status >= http.StatusOK && status < http.StatusMultipleChoices {
		return false, nil
	}
	isRetryable = status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
	return isRetryable, fmt.Errorf("HTTP status %d", status)
}
