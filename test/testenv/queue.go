package testenv

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
)

// Queue is a queue in a sandbox's SQS. Its requests are neither recorded nor subject to injected faults.
type Queue struct {
	URL    string
	client *sqs.Client
}

// handlerClient sends requests to a handler in this process.
type handlerClient struct{ handler http.Handler }

func (c handlerClient) Do(request *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	c.handler.ServeHTTP(recorder, request)
	return recorder.Result(), nil
}

// CreateQueue creates a queue in which a received message becomes visible again after visibilityTimeout.
func (s *Sandbox) CreateQueue(ctx context.Context, name string, visibilityTimeout time.Duration) (*Queue, error) {
	client := sqs.New(sqs.Options{
		Region:       Region,
		BaseEndpoint: new(s.aws.URL()),
		Credentials:  credentials.NewStaticCredentialsProvider("test", "test", ""),
		HTTPClient:   handlerClient{s.Store.SQS},
	})
	output, err := client.CreateQueue(ctx, &sqs.CreateQueueInput{
		QueueName:  &name,
		Attributes: map[string]string{"VisibilityTimeout": strconv.Itoa(int(visibilityTimeout.Seconds()))},
	})
	if err != nil {
		return nil, err
	}
	return &Queue{URL: aws.ToString(output.QueueUrl), client: client}, nil
}

// Send adds a message.
func (q *Queue) Send(ctx context.Context, body string) error {
	_, err := q.client.SendMessage(ctx, &sqs.SendMessageInput{QueueUrl: &q.URL, MessageBody: &body})
	return err
}

// CountMessages returns the number of messages that are not deleted.
func (q *Queue) CountMessages(ctx context.Context) (int, error) {
	output, err := q.client.GetQueueAttributes(
		ctx,
		&sqs.GetQueueAttributesInput{
			QueueUrl:       &q.URL,
			AttributeNames: []types.QueueAttributeName{types.QueueAttributeNameAll},
		},
	)
	if err != nil {
		return 0, err
	}
	availableCount, err := strconv.Atoi(output.Attributes["ApproximateNumberOfMessages"])
	invisibleCount, _ := strconv.Atoi(output.Attributes["ApproximateNumberOfMessagesNotVisible"]) // the fake omits it
	return availableCount + invisibleCount, err
}
