package awssource

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/aws/smithy-go"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

const (
	// MaxQueueWait is the longest poll that SQS allows.
	MaxQueueWait = 20 * time.Second
	// maxMessagesPerCall is SQS's limit for receiving and for deleting.
	maxMessagesPerCall = 10
	maxQueueURLBytes   = 512
)

// Message is one message of a Queue.
type Message struct{ ID, Body, ReceiptHandle string }

// Queue is an SQS queue that receives the events of sources. It is safe for concurrent use.
type Queue struct {
	aws *awsClients
	// ref names the queue in errors. Its Kind is the URL's scheme.
	ref     source.Ref
	clients parallel.Memo[string, *sqs.Client]
}

// ParseQueueURL returns the location of a queue, with the region if the URL's host names one.
func ParseQueueURL(text string) (source.Ref, error) {
	const hint = "pass the URL that `aws sqs get-queue-url` prints, such as https://sqs.REGION.amazonaws.com/ACCOUNT/NAME"
	if len(text) > maxQueueURLBytes {
		return source.Ref{}, usererror.New("the queue URL has %d bytes, and the limit is %d", len(text), maxQueueURLBytes).
			Hint(hint)
	}
	parsed, err := url.Parse(text)
	if err != nil || parsed.Scheme != "https" && parsed.Scheme != "http" || parsed.Host == "" || parsed.User != nil ||
		parsed.RawQuery != "" ||
		strings.Trim(parsed.Path, "/") == "" {
		return source.Ref{}, usererror.New("the queue URL is not an HTTP URL with only a host and a path").
			Hint(hint)
		// the URL may contain a password
	}
	ref := source.Ref{Kind: source.Kind(parsed.Scheme), Name: parsed.Host + parsed.Path}
	match := regexp.MustCompile(`(?:^|\.)([a-z]{2,4}(?:-[a-z]+)+-\d+)\.`).
		FindStringSubmatch(parsed.Hostname())
	if match != nil {
		ref.Region = match[1]
	}
	return ref, nil
}

// NewQueue returns the queue at a result of ParseQueueURL. It shares the Provider's credentials, and performs no I/O.
// Requests go to the SDK's endpoint for the region, and never to the URL's host.
func (p *Provider) NewQueue(ref source.Ref) *Queue { return &Queue{aws: p.clients, ref: ref} }

// Receive returns as soon as a message is available, or with none after wait, which is from one second to MaxQueueWait.
func (q *Queue) Receive(ctx context.Context, wait time.Duration) (messages []Message, err error) {
	err = q.call(ctx, "sqs:ReceiveMessage", wait, func(ctx context.Context, client *sqs.Client) error {
		output, err := client.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{
			QueueUrl: new(
				q.ref.String(),
			),
			MaxNumberOfMessages: maxMessagesPerCall,
			WaitTimeSeconds:     int32(wait.Seconds()),
		})
		if err != nil {
			return err
		}
		for _, message := range output.Messages {
			messages = append(
				messages,
				Message{
					ID:            aws.ToString(message.MessageId),
					Body:          aws.ToString(message.Body),
					ReceiptHandle: aws.ToString(message.ReceiptHandle),
				},
			)
		}
		return nil
	})
	return messages, err
}

// Delete deletes the messages of one Receive.
func (q *Queue) Delete(ctx context.Context, messages []Message) error {
	input := &sqs.DeleteMessageBatchInput{QueueUrl: new(q.ref.String())}
	for index, message := range messages {
		input.Entries = append(
			input.Entries,
			types.DeleteMessageBatchRequestEntry{Id: new(strconv.Itoa(index)), ReceiptHandle: &message.ReceiptHandle},
		)
	}
	return q.call(ctx, "sqs:DeleteMessage", 0, func(ctx context.Context, client *sqs.Client) error {
		output, err := client.DeleteMessageBatch(ctx, input)
		if err == nil && len(output.Failed) > 0 {
			return &smithy.GenericAPIError{Code: aws.ToString(output.Failed[0].Code)}
		}
		return err
	})
}

// call runs one operation under Options.Timeout plus wait, and returns a sanitized error.
func (q *Queue) call(
	ctx context.Context,
	action string,
	wait time.Duration,
	operation func(context.Context, *sqs.Client) error,
) error {
	ref, timeout := q.ref, q.aws.options.Timeout
	cfg, err := q.aws.config.load(ctx, ref)
	if err != nil {
		return err
	}
	if ref.Region = cmp.Or(ref.Region, cfg.Region); ref.Region == "" {
		return usererror.New("%s: no AWS region is set", ref).Hint("set AWS_REGION")
	}
	client, _ := q.clients.Get(ref.Region, func() (*sqs.Client, error) {
		if httpClient, isBuildable := cfg.HTTPClient.(*awshttp.BuildableClient); isBuildable && timeout > 0 {
			cfg.HTTPClient = httpClient.WithTimeout(httpClient.GetTimeout() + MaxQueueWait)
		}
		cfg.Region = ref.Region
		return sqs.NewFromConfig(cfg), nil
	})
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout+wait)
		defer cancel()
	}
	if err = operation(ctx, client); err == nil {
		return nil
	}
	return sanitizeQueueError(ctx, ref, action, err)
}

func sanitizeQueueError(ctx context.Context, ref source.Ref, action string, err error) error {
	_, isMissing := errors.AsType[*types.QueueDoesNotExist](err)
	api, isAPIError := errors.AsType[smithy.APIError](err)
	switch {
	case isMissing:
		return usererror.New("%s in %s: the queue does not exist", ref, ref.Region).
			Hint("check the URL against `aws sqs list-queues`")
	case isAPIError && strings.Contains(api.ErrorCode(), "AccessDenied") && !strings.Contains(err.Error(), "get identity: "):
		return usererror.New("%s in %s: access denied%s", ref, ref.Region, formatDeniedPrincipal(api)).
			Hint("allow %s on the queue, and kms:Decrypt if it uses a customer managed key", action)
	default:
		return sanitizeAWSError(ctx, ref, err)
	}
}
