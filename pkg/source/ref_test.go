package source_test

import (
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

func TestShortenVersion(t *testing.T) {
	if actual := source.ShortenVersion("4f1c9a2e-90ab-4def-8edc-ba987f5ec0e1"); actual != "4f1c9a2e" {
		t.Errorf("random UUID: got %q", actual)
	}
	for _, id := range []string{
		"terraform-20260105123456789000000002", "0194389f-90ab-7def-8edc-ba987f5ec0e1", "release-0000000000000000000000000042", "12", source.LocalURL,
	} {
		if actual := source.ShortenVersion(id); actual != id {
			t.Errorf("got %q, expected the whole ID %q", actual, id)
		}
	}
}

func TestParse(t *testing.T) {
	const arn = "arn:aws:secretsmanager:eu-west-1:123456789012:secret:a-AbCdEf"
	for text, expected := range map[string]source.Ref{
		"-":                          {Kind: source.Stdin},
		`C:\a b?.json`:               {Kind: source.File, Name: `C:\a b?.json`},
		"aws-sm://a/b+c=d":           {Kind: source.SecretsManager, Name: "a/b+c=d"},
		"aws-sm://" + arn:            {Kind: source.SecretsManager, Name: arn, Region: "eu-west-1"},
		"aws-ssm:///a/b?version=3":   {Kind: source.ParameterStore, Name: "/a/b", Version: "3"},
		"aws-sm://a?stage=X&role=r+": {Kind: source.SecretsManager, Name: "a", Stage: "X", Role: "r+"},
	} {
		if actual, err := source.Parse(text); actual != expected || err != nil {
			t.Errorf("%s: got %#v, %v", text, actual, err)
		}
	}
	for _, text := range []string{"", "aws-sm://", "s3://a", arn, "aws-sm://a?verison=1", "aws-sm://a?version=", "aws-sm://a?version=1&stage=X", ` {"a":"CANARY"}`} {
		_, err := source.Parse(text)
		if err == nil || usererror.GetHint(err) == "" || strings.Contains(err.Error(), "CANARY") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
