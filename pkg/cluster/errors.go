package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

var (
	// ErrConflict means that a write's precondition failed. Nothing was written.
	ErrConflict = errors.New("it changed after it was read")
	// ErrUnknownOutcome means that a write failed in a way that does not tell whether the server applied it.
	ErrUnknownOutcome = errors.New("it may or may not have been written")
	// ErrNamespaceNotFound means that a create failed because its namespace does not exist.
	ErrNamespaceNotFound = errors.New("the namespace does not exist")
	// ErrQuotaExceeded means that a ResourceQuota denied a create.
	ErrQuotaExceeded = errors.New("exceeded quota")
	// ErrForbidden means that the server responded to a read with 403.
	ErrForbidden = errors.New("forbidden")
	// ErrUnavailable means that the server did not respond, or responded with 410, 429 or 5xx. A retry can succeed.
	ErrUnavailable = errors.New("unavailable")

	errNotFound = errors.New("not found")
	// errInvalid means that the server responded with 422, as it does to a change of an immutable Secret's data.
	errInvalid = errors.New("invalid")
)

// classifiedError matches class in errors.Is without adding it to the message.
type classifiedError struct{ cause, class error }

func (e classifiedError) Error() string        { return e.cause.Error() }
func (e classifiedError) Unwrap() error        { return e.cause }
func (e classifiedError) Is(target error) bool { return target == e.class }

// sanitizeAPIError converts a client-go error to one with a hint. It does not wrap the original, which can contain the
// request body.
func (c *Client) sanitizeAPIError(r request, err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	statusErr, hasResponse := errors.AsType[*apierrors.StatusError](err)
	if !hasResponse {
		return usererror.New("cannot %s: %w", r, r.markUnavailable(r.sanitizeNetworkError(err))).
			Hint("check the connection to context %s (%s) and its credential plugin, if any, then rerun the command", c.Context, c.Server)
	}
	return c.sanitizeStatusError(r, statusErr)
}

func (c *Client) sanitizeStatusError(r request, statusErr *apierrors.StatusError) error {
	newError := func(cause error) *usererror.Error { return usererror.New("cannot %s: %w", r, cause) }
	status := statusErr.Status()
	cause := errors.New(r.sanitizeStatusMessage(statusErr))
	if status.Code == http.StatusForbidden && r.isRead() {
		cause = classifiedError{cause, ErrForbidden}
	}
	if status.Code == http.StatusUnprocessableEntity {
		cause = classifiedError{cause, errInvalid}
	}
	quota := regexp.MustCompile(`^\w+ "[^"]+" is forbidden: exceeded quota: ([a-z0-9.-]+)`).
		FindStringSubmatch(status.Message)
	switch code := status.Code; {
	case code == http.StatusConflict && !r.isRead(), code == http.StatusNotFound && r.verb == verbUpdate:
		return newError(ErrConflict).Hint("another client is changing it; rerun the command")
	case code == http.StatusNotFound && r.verb == verbCreate:
		return newError(ErrNamespaceNotFound)
	case code == http.StatusNotFound:
		return newError(errNotFound)
	case code == http.StatusUnauthorized:
		return newError(cause).Hint("log in to context %s again", c.Context)
	case code == http.StatusForbidden && strings.Contains(status.Message, " cannot "+string(r.verb)+" resource "):
		return newError(cause).
			Hint("grant %s on %s; the manual's security page lists the minimal RBAC", r.verb, r.resource)
	case code == http.StatusForbidden && r.verb == verbCreate && quota != nil:
		return newError(classifiedError{cause, ErrQuotaExceeded}).
			Hint("raise ResourceQuota %s, or delete unused %s in namespace %s", quota[1], r.resource, r.namespace)
	case code == http.StatusTooManyRequests:
		return newError(classifiedError{cause, ErrUnavailable}).
			Hint("the API server is overloaded: rerun the command with a lower --parallel")
	case code >= http.StatusInternalServerError, code == http.StatusGone:
		return newError(r.markUnavailable(cause)).Hint("rerun the command")
	case r.mayExposeValue():
		return newError(cause).
			Hint("check the namespace's admission policies and quotas; the server's message is omitted, because it can quote the value")
	default:
		return newError(cause).Hint("check the permissions and policies of context %s", c.Context)
	}
}

// markUnavailable makes cause match ErrUnavailable and, for a write, ErrUnknownOutcome.
func (r request) markUnavailable(cause error) error {
	if !r.isRead() {
		cause = fmt.Errorf("%w, so %w", cause, ErrUnknownOutcome)
	}
	return classifiedError{cause, ErrUnavailable}
}

func (r request) sanitizeNetworkError(err error) error {
	urlErr, isURLError := errors.AsType[*url.Error](err)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return errors.New("timed out")
	case r.mayExposeValue() && (!isURLError || strings.Contains(err.Error(), "malformed")): // both quote the response
		return errors.New("the response could not be decoded")
	case isURLError:
		return urlErr.Err
	default:
		return err
	}
}

// sanitizeStatusMessage returns the server's message or, if that can quote a value, only a known prefix of it.
func (r request) sanitizeStatusMessage(statusErr *apierrors.StatusError) string {
	status := statusErr.Status()
	text := formatStatusCode(int(status.Code))
	if apierrors.HasStatusCause(statusErr, metav1.CauseTypeUnexpectedServerResponse) {
		return text // the body is a proxy's error page
	}
	if !r.mayExposeValue() {
		return text + ": " + status.Message
	}
	knownPrefix := regexp.MustCompile(`^(?:\w+(?: "[^"]+")? is (?:forbidden|invalid): |Internal error occurred: )?(` +
		`User "[^"]+" cannot \w+ resource "\w+"|admission webhook "[a-z0-9.-]+" denied the request|failed calling webhook "[a-z0-9.-]+"|` +
		`ValidatingAdmissionPolicy '[a-z0-9.-]+'|exceeded quota: [a-z0-9.-]+|unable to create new content in namespace [a-z0-9-]+ because it is being terminated)`)
	if match := knownPrefix.FindStringSubmatch(status.Message); match != nil {
		return text + ": " + match[1]
	}
	return text
}

func formatStatusCode(code int) string { return fmt.Sprintf("%d %s", code, http.StatusText(code)) }

func ignoreNotFound(err error) error {
	if errors.Is(err, errNotFound) {
		return nil
	}
	return err
}
