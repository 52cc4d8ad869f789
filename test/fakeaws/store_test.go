package fakeaws_test

import (
	"errors"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager/types"
	"github.com/aws/smithy-go"
	"github.com/google/go-cmp/cmp"

	"github.com/tiersecret/kubectl-tiersecret/test/fakeaws"
)

func startServer(t *testing.T) (*fakeaws.Store, *secretsmanager.Client) {
	t.Helper()
	store := fakeaws.New()
	server := httptest.NewServer(store)
	t.Cleanup(server.Close)
	return store, secretsmanager.New(secretsmanager.Options{
		BaseEndpoint:     &server.URL,
		Region:           "eu-west-1",
		Credentials:      credentials.NewStaticCredentialsProvider("test", "test", ""),
		RetryMaxAttempts: 1,
	})
}

func TestGetSecretValue(t *testing.T) {
	store, client := startServer(t)
	first := store.PutString("app-config", "one")
	store.PutString("app-config", "two")
	store.PutBinary("raw", []byte("\xff"))
	store.PutString("gone", "x")
	store.SetDenied("locked", true)
	if err := store.ScheduleDeletion("gone"); err != nil {
		t.Fatal(err)
	}

	const arn = "arn:aws:secretsmanager:eu-west-1:123456789012:secret:"
	get := func(input secretsmanager.GetSecretValueInput) string {
		output, err := client.GetSecretValue(t.Context(), &input)
		if failure, ok := errors.AsType[smithy.APIError](err); ok {
			return failure.ErrorCode()
		} else if err != nil {
			t.Fatal(err)
		}
		if output.SecretString == nil {
			return string(output.SecretBinary)
		}
		return *output.SecretString
	}
	for _, test := range []struct {
		id             string
		version, stage *string
		expected       string
	}{
		{id: "app-config", expected: "two"},
		{id: "app-config", version: &first, expected: "one"},
		{id: "app-config", stage: new(fakeaws.PreviousStage), expected: "one"},
		{id: "app-config", version: new(fakeaws.FormatVersionID(3)), expected: "ResourceNotFoundException"},
		{id: "app-config", version: &first, stage: new(fakeaws.CurrentStage), expected: "InvalidRequestException"},
		{id: arn + "app-config-AbCdEf", expected: "two"},
		{id: arn + "app-config", expected: "ResourceNotFoundException"},
		{id: arn + "raw", expected: "\xff"},
		{id: strings.Replace(arn, "eu-west-1", "us-east-1", 1) + "raw", expected: "ResourceNotFoundException"},
		{id: "gone", expected: "InvalidRequestException"},
		{id: "locked", expected: "AccessDeniedException"},
	} {
		actual := get(
			secretsmanager.GetSecretValueInput{SecretId: &test.id, VersionId: test.version, VersionStage: test.stage},
		)
		if actual != test.expected {
			t.Errorf("%+v: got %q", test, actual)
		}
	}

	store.ThrottleRequests(1)
	for _, expected := range []string{"ThrottlingException", "two"} {
		if actual := get(secretsmanager.GetSecretValueInput{SecretId: new("app-config")}); actual != expected {
			t.Errorf("after Throttle(1): got %q, expected %q", actual, expected)
		}
	}
}

func TestVersionsWrittenThroughTheSDK(t *testing.T) {
	_, client := startServer(t)
	ctx, name := t.Context(), new("app")
	_, err := client.CreateSecret(ctx, &secretsmanager.CreateSecretInput{Name: name, SecretString: new("{}")})
	if err != nil {
		t.Fatal(err)
	}
	all := []string{fakeaws.FormatVersionID(1)}
	for range 11 {
		put, err := client.PutSecretValue(
			ctx,
			&secretsmanager.PutSecretValueInput{SecretId: name, SecretString: new("{}")},
		)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, *put.VersionId)
	}
	move := &secretsmanager.UpdateSecretVersionStageInput{
		SecretId:        name,
		VersionStage:    new(fakeaws.CurrentStage),
		MoveToVersionId: &all[2],
	}
	if _, err := client.UpdateSecretVersionStage(ctx, move); err != nil {
		t.Fatal(err)
	}

	for deprecated, expected := range map[bool][]string{true: all, false: {all[2], all[11]}} {
		var entries []types.SecretVersionsListEntry
		input := &secretsmanager.ListSecretVersionIdsInput{SecretId: name, IncludeDeprecated: &deprecated}
		for pages := secretsmanager.NewListSecretVersionIdsPaginator(client, input); pages.HasMorePages(); {
			page, err := pages.NextPage(ctx)
			if err != nil {
				t.Fatal(err)
			}
			entries = append(entries, page.Versions...)
		}
		slices.SortFunc(entries, func(a, b types.SecretVersionsListEntry) int {
			return a.CreatedDate.Compare(*b.CreatedDate)
		})
		var actual []string
		for _, entry := range entries {
			actual = append(actual, *entry.VersionId)
		}
		if diff := cmp.Diff(expected, actual); diff != "" {
			t.Errorf("IncludeDeprecated=%t, by date (-expected +actual):\n%s", deprecated, diff)
		}
	}
}
