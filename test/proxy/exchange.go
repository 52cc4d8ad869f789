package proxy

import (
	"context"
	"encoding/json"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Hook runs before a request is forwarded, on the request's goroutine. It may call one method of the exchange; if it
// calls none, the request is forwarded.
type Hook func(*Exchange)

// Exchange is an intercepted request that has not been forwarded yet.
type Exchange struct {
	Request Request

	upstream  http.Handler
	w         http.ResponseWriter
	r         *http.Request
	isHandled bool
}

// Reject responds with an error in the service's format, without forwarding the request.
func (e *Exchange) Reject(code int) {
	e.isHandled = true
	body := newAWSError(code)
	if e.Request.Service == Kube {
		status := apierrors.NewGenericServerResponse(code, e.r.Method, schema.GroupResource{}, "", "rejected by the test proxy", 0, false).
			Status()
		status.Kind, status.APIVersion = "Status", "v1"
		body = status
	}
	e.w.Header().Set("Content-Type", "application/json")
	e.w.WriteHeader(code)
	_ = json.NewEncoder(e.w).Encode(body) // the client may have disconnected
}

// DropConnection closes the connection without forwarding the request. Other requests on that connection fail too.
func (e *Exchange) DropConnection() {
	e.isHandled = true
	if connection, ok := e.r.Context().Value(connectionKey{}).(net.Conn); ok {
		_ = connection.Close() // another request may have closed it first
	}
}

// BlockUntilCanceled sends no response until the client cancels the request, and does not forward it.
func (e *Exchange) BlockUntilCanceled() {
	e.isHandled = true
	<-e.r.Context().Done()
}

// DropResponse forwards the request, then closes the connection. It must not be used for watches, which do not
// complete.
func (e *Exchange) DropResponse() {
	e.forwardBuffered()
	e.DropConnection()
}

// ForwardWithCallback forwards the request, and calls callback before it sends the response.
// It must not be used for watches.
func (e *Exchange) ForwardWithCallback(callback func()) {
	response := e.forwardBuffered()
	callback()
	maps.Copy(e.w.Header(), response.Header())
	e.w.WriteHeader(response.Code)
	_, _ = response.Body.WriteTo(e.w) // callback may have killed the client
}

func (e *Exchange) forwardBuffered() *httptest.ResponseRecorder {
	e.isHandled = true
	// With a context that cannot be canceled, ReverseProxy would use CloseNotify instead.
	ctx, cancel := context.WithCancel(context.WithoutCancel(e.r.Context()))
	defer cancel()
	response := httptest.NewRecorder()
	e.upstream.ServeHTTP(response, e.r.WithContext(ctx))
	return response
}

func newAWSError(code int) any {
	kind := "InternalServiceError"
	switch {
	case code == http.StatusForbidden:
		kind = "AccessDeniedException"
	case code == http.StatusNotFound:
		kind = "ResourceNotFoundException"
	case code == http.StatusTooManyRequests:
		kind = "ThrottlingException"
	case code < http.StatusInternalServerError:
		kind = "InvalidParameterException"
	}
	return map[string]string{"__type": kind, "Message": "rejected by the test proxy"}
}
