package fakeaws

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// request has the parameters of every supported operation.
type request struct {
	value

	SecretID          string
	Name              string
	VersionID         string
	VersionStage      string
	MoveToVersionID   string
	IncludeDeprecated bool
	MaxResults        int
	NextToken         string

	operation string
	region    string
}

// apiError is the body of an error in AWS's JSON protocol.
type apiError struct {
	Type    string `json:"__type"`
	Message string `json:"Message"`
}

func newAPIError(kind, format string, args ...any) *apiError {
	return &apiError{Type: kind, Message: fmt.Sprintf(format, args...)}
}

// ServeHTTP handles one request.
func (s *Store) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch target := r.Header.Get("X-Amz-Target"); {
	case target == "":
		s.serveSTS(w, r)
	case s.isExpired(r):
		writeResponseBody(
			w, nil, newAPIError("ExpiredTokenException", "The security token included in the request is expired"),
		)
	case strings.HasPrefix(target, SQSTargetPrefix):
		s.SQS.ServeHTTP(w, r)
	default:
		body, apiErr := s.handleRequest(r)
		writeResponseBody(w, body, apiErr)
	}
}

func writeResponseBody(w http.ResponseWriter, body any, apiErr *apiError) {
	w.Header().Set("Content-Type", "application/x-amz-json-1.1")
	w.Header().Set("X-Amzn-Requestid", "00000000-0000-4000-8000-000000000000")
	if apiErr != nil {
		w.WriteHeader(http.StatusBadRequest) // denials and throttling too
		body = apiErr
	}
	_ = json.NewEncoder(w).Encode(body) // the client may have disconnected
}

func (s *Store) handleRequest(r *http.Request) (any, *apiError) {
	// The signature's scope reads KEY/DATE/REGION/SERVICE/aws4_request.
	scope := strings.Split(r.Header.Get("Authorization"), "/")
	if len(scope) < 5 {
		return nil, newAPIError("MissingAuthenticationTokenException", "Missing Authentication Token")
	}
	_, operation, _ := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	c := request{operation: operation, region: scope[2]}
	if err := json.NewDecoder(r.Body).Decode(&c); err != nil {
		return nil, newAPIError("SerializationException", "The body is not valid JSON.")
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.throttled > 0 {
		s.throttled--
		return nil, newAPIError("ThrottlingException", "Rate exceeded")
	}
	switch c.operation {
	case "GetSecretValue":
		return s.getValue(c)
	case "ListSecretVersionIds":
		return s.listVersions(c)
	case "GetParameter":
		return s.getParameter(c)
	case "CreateSecret":
		return s.createSecret(c)
	case "PutSecretValue":
		return s.putValue(c)
	case "UpdateSecretVersionStage":
		return s.updateStage(c)
	default:
		return nil, newAPIError("UnknownOperationException", "The fake does not implement %q.", c.operation)
	}
}
