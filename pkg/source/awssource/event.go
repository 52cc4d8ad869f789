package awssource

import (
	"encoding/json/v2"
	"errors"
	"fmt"

	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

// MaxEventBytes limits the body of a queue message. EventBridge's events about secrets and parameters are below 5 KiB.
const MaxEventBytes = 64 << 10

// ErrUnrelatedEvent is returned for a valid event that does not report a change of a secret or a parameter.
var ErrUnrelatedEvent = errors.New("the event is not about a change of a secret or a parameter")

// Event reports that a source may have changed.
type Event struct {
	// Ref has only Kind and Name.
	Ref source.Ref
	// Version is the version that became current, or empty if the event names none.
	Version string
}

// ParseEvent decodes an EventBridge event. Its errors never quote body.
func ParseEvent(body string) (Event, error) {
	if len(body) > MaxEventBytes {
		return Event{}, fmt.Errorf("the message has %d bytes, and the limit is %d", len(body), MaxEventBytes)
	}
	type header struct {
		Source     string `json:"source"`
		DetailType string `json:"detail-type"`
	}
	var decodedHeader header
	if json.Unmarshal([]byte(body), &decodedHeader) != nil || decodedHeader.Source == "" {
		return Event{}, errors.New("the message is not an EventBridge event")
	}
	kind, isRelated := map[header]source.Kind{
		{"aws.secretsmanager", "Secret Label Updated"}: source.SecretsManager,
		{"aws.ssm", "Parameter Store Change"}:          source.ParameterStore,
	}[decodedHeader]
	if !isRelated {
		return Event{}, ErrUnrelatedEvent
	}
	var decoded struct {
		Detail struct {
			Name      string `json:"name"`
			VersionID string `json:"versionId"`
		} `json:"detail"`
	}
	if json.Unmarshal([]byte(body), &decoded) != nil || decoded.Detail.Name == "" {
		return Event{}, errors.New("the event has no valid detail.name")
	}
	return Event{Ref: source.Ref{Kind: kind, Name: decoded.Detail.Name}, Version: decoded.Detail.VersionID}, nil
}
