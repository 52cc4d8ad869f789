package fakeaws

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// SQSTargetPrefix starts the X-Amz-Target header of each SQS request.
const SQSTargetPrefix = "AmazonSQS."

// SQS is a fake of SQS with long polling and visibility timeouts. The zero value has no queues.
type SQS struct {
	mu     sync.Mutex
	queues map[string]*queue
}

type queue struct {
	visibilityTimeout time.Duration
	messages          []*message
	sentCount         int
	// sent is closed and replaced for each new message.
	sent chan struct{}
}

type message struct {
	ID                  string `json:"MessageId"`
	ReceiptHandle, Body string

	visibleAt time.Time
}

// sqsRequest has the parameters of every supported operation.
type sqsRequest struct {
	QueueName, QueueURL, MessageBody     string
	MaxNumberOfMessages, WaitTimeSeconds int
	Attributes                           map[string]string
	Entries                              []struct{ ReceiptHandle string }
}

// ServeHTTP handles one request.
func (s *SQS) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var c sqsRequest
	var body any
	apiErr := newAPIError("SerializationException", "The body is not valid JSON.")
	if json.NewDecoder(r.Body).Decode(&c) == nil {
		body, apiErr = s.handleRequest(
			r.Context(), strings.TrimPrefix(r.Header.Get("X-Amz-Target"), SQSTargetPrefix), c,
		)
	}
	writeResponseBody(w, body, apiErr)
}

func (s *SQS) handleRequest(ctx context.Context, operation string, c sqsRequest) (any, *apiError) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if operation == "CreateQueue" {
		if s.queues == nil {
			s.queues = map[string]*queue{}
		}
		seconds, _ := strconv.Atoi(c.Attributes["VisibilityTimeout"])
		url := fmt.Sprintf("http://127.0.0.1/%s/%s", DefaultAccount, c.QueueName)
		s.queues[url] = &queue{visibilityTimeout: time.Duration(seconds) * time.Second, sent: make(chan struct{})}
		return map[string]string{"QueueUrl": url}, nil
	}
	q := s.queues[c.QueueURL]
	if q == nil {
		return nil, newAPIError("com.amazonaws.sqs#QueueDoesNotExist", "The specified queue does not exist.")
	}
	switch operation {
	case "SendMessage":
		q.sentCount++
		q.messages = append(
			q.messages,
			&message{ID: strconv.Itoa(q.sentCount), ReceiptHandle: strconv.Itoa(q.sentCount), Body: c.MessageBody},
		)
		close(q.sent)
		q.sent = make(chan struct{})
	case "ReceiveMessage":
		return map[string][]message{"Messages": s.pollMessages(ctx, q, c)}, nil
	case "DeleteMessageBatch":
		for _, entry := range c.Entries {
			q.messages = slices.DeleteFunc(q.messages, func(m *message) bool {
				return m.ReceiptHandle == entry.ReceiptHandle
			})
		}
	case "GetQueueAttributes": // it counts the invisible messages as available
		return map[string]map[string]string{
			"Attributes": {"ApproximateNumberOfMessages": strconv.Itoa(len(q.messages))},
		}, nil
	default:
		return nil, newAPIError("UnknownOperationException", "The fake does not implement %q.", operation)
	}
	return struct{}{}, nil
}

// pollMessages releases the mutex while it waits.
func (s *SQS) pollMessages(ctx context.Context, q *queue, c sqsRequest) (received []message) {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(c.WaitTimeSeconds)*time.Second)
	defer cancel()
	for ctx.Err() == nil {
		for _, m := range q.messages {
			if len(received) < c.MaxNumberOfMessages && time.Now().After(m.visibleAt) {
				m.visibleAt, received = time.Now().Add(q.visibilityTimeout), append(received, *m)
			}
		}
		if len(received) > 0 {
			break
		}
		sent := q.sent
		s.mu.Unlock()
		select {
		case <-sent:
		case <-time.After(time.Second): // a visibility timeout may have expired
		case <-ctx.Done():
		}
		s.mu.Lock()
	}
	return received
}

// FormatSecretEvent returns the event that EventBridge sends when a version of a secret becomes current.
func FormatSecretEvent(name, versionID string) string {
	return fmt.Sprintf(
		`{"version":"0","id":"6a7e8feb-b491-4cf7-a9f1-bf3703467718","detail-type":"Secret Label Updated","source":"aws.secretsmanager",`+
			`"account":%q,"time":"2026-01-01T00:00:00Z","detail":{"name":%q,"labelUpdated":"AWSCURRENT","versionId":%q}}`,
		DefaultAccount,
		name,
		versionID,
	)
}
