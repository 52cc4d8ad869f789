package awssource_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source/awssource"
	"github.com/tiersecret/kubectl-tiersecret/test/fakeaws"
)

const parameterEvent = `{"source":"aws.ssm","detail-type":"Parameter Store Change","detail":{"operation":"Update","name":"/a/b"}}`

func TestParseEvent(t *testing.T) {
	for name, testCase := range map[string]struct {
		body          string
		expected      awssource.Event
		expectedError string
	}{
		"secret":            {body: fakeaws.FormatSecretEvent("a", "v2"), expected: awssource.Event{Ref: source.Ref{Kind: source.SecretsManager, Name: "a"}, Version: "v2"}},
		"parameter":         {body: parameterEvent, expected: awssource.Event{Ref: source.Ref{Kind: source.ParameterStore, Name: "/a/b"}}},
		"another service":   {body: `{"source":"aws.ec2","detail-type":"Secret Label Updated","detail":{"name":[]}}`, expectedError: "not about a change"},
		"a logged API call": {body: `{"source":"aws.secretsmanager","detail-type":"AWS API Call via CloudTrail","detail":{"name":"a"}}`, expectedError: "not about a change"},
		"no name":           {body: strings.Replace(parameterEvent, `"name"`, `"path"`, 1), expectedError: "no valid detail.name"},
		"duplicate name":    {body: strings.Replace(parameterEvent, `"operation"`, `"name"`, 1), expectedError: "not an EventBridge event"},
		"SNS envelope":      {body: `{"Type":"Notification","Message":"{}"}`, expectedError: "not an EventBridge event"},
		"null":              {body: `null`, expectedError: "not an EventBridge event"},
		"deep nesting":      {body: `{"detail":` + strings.Repeat("[", 60000), expectedError: "not an EventBridge event"},
		"oversized":         {body: parameterEvent + strings.Repeat(" ", awssource.MaxEventBytes), expectedError: "the limit is 65536"},
	} {
		actual, err := awssource.ParseEvent(testCase.body)
		if actual != testCase.expected || (err != nil) != (testCase.expectedError != "") ||
			err != nil && !strings.Contains(err.Error(), testCase.expectedError) {
			t.Errorf(
				"%s: got %+v and error %v, expected %+v and error %q",
				name,
				actual,
				err,
				testCase.expected,
				testCase.expectedError,
			)
		}
	}
}

func TestListAliases(t *testing.T) {
	const secretARN, parameterARN = "aws-sm://arn:aws:secretsmanager:eu-west-1:123456789012:secret:", "aws-ssm://arn:aws:ssm:eu-west-1:123456789012:parameter/"
	for _, testCase := range []struct {
		first, second string
		isShared      bool
	}{
		{"aws-sm://prod/a?role=r&region=eu-west-1", "aws-sm://prod/a", true},
		{secretARN + "prod/a-AbCdEf", "aws-sm://prod/a", true},
		{secretARN + "a-config", "aws-sm://a-config", true},
		{secretARN + "a-config", secretARN + "a-config-AbCdEf", true},
		{"aws-ssm://a/b", "aws-ssm:///a/b", true},
		{parameterARN + "a/b", "aws-ssm:///a/b", true},
		{"aws-sm://a-config", "aws-sm://a", false},
		{"aws-sm://a", "aws-ssm://a", false},
		{parameterARN + "a-config", "aws-ssm://a", false},
	} {
		first, firstErr := source.Parse(testCase.first)
		second, secondErr := source.Parse(testCase.second)
		if err := errors.Join(firstErr, secondErr); err != nil {
			t.Fatal(err)
		}
		isShared := slices.ContainsFunc(
			first.ListAliases(),
			func(alias source.Ref) bool { return slices.Contains(second.ListAliases(), alias) },
		)
		if isShared != testCase.isShared {
			t.Errorf(
				"%s and %s: sharing an alias is %t, expected %t",
				testCase.first,
				testCase.second,
				isShared,
				testCase.isShared,
			)
		}
	}
}

func TestParseQueueURL(t *testing.T) {
	for text, expectedRegion := range map[string]string{
		"https://sqs.eu-west-1.amazonaws.com/123456789012/events":                "eu-west-1",
		"https://sqs.us-gov-west-1.amazonaws.com/123456789012/events":            "us-gov-west-1",
		"https://cn-north-1.queue.amazonaws.com.cn/123456789012/events":          "cn-north-1",
		"https://vpce-0a-1b.sqs.us-east-2.vpce.amazonaws.com/123456789012/event": "us-east-2",
		"http://127.0.0.1:4566/123456789012/eu-west-1.fifo":                      "",
	} {
		ref, err := awssource.ParseQueueURL(text)
		if err != nil || ref.Region != expectedRegion || ref.String() != text {
			t.Errorf(
				"%s: got %s in region %q and error %v, expected region %q", text, ref, ref.Region, err, expectedRegion,
			)
		}
	}
	for _, text := range []string{"", "events", "arn:aws:sqs:eu-west-1:123456789012:events", "https://host/", "https://host/1/q?token=CANARY", "https://host/" + strings.Repeat("q", 512)} {
		if _, err := awssource.ParseQueueURL(text); err == nil || strings.Contains(err.Error(), "CANARY") {
			t.Errorf("%.40q: got error %v, expected one that does not quote the URL", text, err)
		}
	}
}

// FuzzParseEvent checks that a message yields either a source with aliases, or an error whose text does not depend on
// its content.
func FuzzParseEvent(f *testing.F) {
	f.Add(parameterEvent)
	f.Add(fakeaws.FormatSecretEvent("arn:aws:secretsmanager:eu-west-1:123456789012:secret:a-AbCdEf", "v2"))
	f.Add(fakeaws.FormatSecretEvent("arn:::::-", ""))
	f.Add(`{"source":"aws.ssm","detail-type":"Parameter Store Change","detail":"CANARY"}`)
	fixedErrors := []string{
		awssource.ErrUnrelatedEvent.Error(),
		"the message is not an EventBridge event",
		"the event has no valid detail.name",
	}
	f.Fuzz(func(t *testing.T, body string) {
		switch event, err := awssource.ParseEvent(body); {
		case err == nil && (!event.Ref.IsAWS() || event.Ref.Name == "" || len(event.Ref.ListAliases()) == 0):
			t.Errorf("got %+v, expected a named source in AWS", event)
		case err != nil && (event != awssource.Event{} || len(body) <= awssource.MaxEventBytes && !slices.Contains(fixedErrors, err.Error())):
			t.Errorf("got %+v and error %q, expected no event and a fixed error", event, err)
		}
	})
}
