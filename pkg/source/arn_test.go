package source_test

import (
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

func TestHasName(t *testing.T) {
	const (
		secretARN    = "aws-sm://arn:aws:secretsmanager:eu-west-1:123456789012:secret:"
		parameterARN = "aws-ssm://arn:aws:ssm:eu-west-1:123456789012:parameter/"
	)
	for _, testCase := range []struct {
		ref, name string
		expected  bool
	}{
		{"aws-sm://a?stage=X", "aws-sm://a", true},
		{"aws-sm://a", "aws-sm://b", false},
		{"aws-sm://a", "aws-ssm://a", false},
		{secretARN + "a/b-AbCdEf", "aws-sm://a/b", true},
		{secretARN + "a/b", "aws-sm://a/b", true},
		{secretARN + "tenant-shared", "aws-sm://tenant-shared", true}, // a partial ARN that looks complete
		{secretARN + "a-AbCdE", "aws-sm://a", false},
		{"aws-sm://a-AbCdEf", "aws-sm://a", false},
		{parameterARN + "a/b", "aws-ssm:///a/b", true},
		{parameterARN + "a-AbCdEf", "aws-ssm://a", false},
		{"aws-ssm://a", "aws-ssm:///a", true},
		{"aws-sm://arn:incomplete", "aws-sm://arn:incomplete", true},
		{"./config/a.json", "config/a.json", true},
		{"a.json", "b.json", false},
		{"a", "aws-sm://a", false},
		{"aws-sm://a", "", false},
	} {
		ref, err := source.Parse(testCase.ref)
		if actual := ref.HasName(testCase.name); actual != testCase.expected || err != nil {
			t.Errorf("%+v: got %t and %v", testCase, actual, err)
		}
	}
}
