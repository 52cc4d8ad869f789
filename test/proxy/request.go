package proxy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// Service is the kind of server that a request is for.
type Service string

// The services that the product calls.
const (
	Kube Service = "kube"
	AWS  Service = "aws"
)

// Request describes a request, without its body.
type Request struct {
	Service Service
	// Verb is the HTTP method, or the AWS operation.
	Verb string
	// Target is the path with its unescaped query, or the name of the AWS secret or parameter.
	Target string
}

func (r Request) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s %s %s", r.Service, r.Verb, r.Target))
}

// IsWrite reports whether the request is a mutating request to the API server, including a dry run.
func (r Request) IsWrite() bool { return r.Service == Kube && r.Verb != http.MethodGet }

// parseRequest buffers the whole body, so that the request can be forwarded after its sender has exited.
func parseRequest(service Service, r *http.Request) (Request, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return Request{}, err
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	if service == Kube {
		target, err := url.QueryUnescape(r.URL.RequestURI())
		return Request{Kube, r.Method, target}, err
	}

	_, operation, isJSON := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	if !isJSON { // STS takes a form
		form, err := url.ParseQuery(string(body))
		return Request{AWS, form.Get("Action"), form.Get("RoleArn")}, err
	}
	var names struct{ SecretID, Name string }
	err = json.Unmarshal(body, &names)
	return Request{AWS, operation, cmp.Or(names.SecretID, names.Name)}, err
}
