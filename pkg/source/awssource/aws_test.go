package awssource_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source/awssource"
	"github.com/tiersecret/kubectl-tiersecret/test/fakeaws"
	"github.com/tiersecret/kubectl-tiersecret/test/proxy"
)

const (
	secretARN = "arn:aws:secretsmanager:eu-west-1:123456789012:secret:t-AbCdEf"
	roleARN   = "arn:aws:iam::123456789012:role/deploy"
)

// sharedConfig has one profile per credential source. The credential process hangs until its directory is removed.
const sharedConfig = `[profile keys]
aws_access_key_id = test
aws_secret_access_key = test
[profile role]
source_profile = keys
role_arn = ` + roleARN + `
[profile web]
role_arn = ` + roleARN + `
web_identity_token_file = DIRECTORY/config
[profile chained]
source_profile = web
role_arn = ` + roleARN + `
[profile mfa]
source_profile = keys
role_arn = ` + roleARN + `
mfa_serial = arn:aws:iam::123456789012:mfa/user
[profile hung]
credential_process = exec 2>/dev/null; while test -d DIRECTORY; do sleep 0.1; done
`

// awsFixture is a fake AWS on loopback with the secret "t". The environment refers to nothing else, and has no region.
type awsFixture struct {
	store    *fakeaws.Store
	recorder *proxy.Recorder
}

func newAWSFixture(t *testing.T) awsFixture {
	t.Helper()
	fixture, directory := awsFixture{fakeaws.New(), new(proxy.Recorder)}, t.TempDir()
	fixture.store.PutString("t", "CANARY")
	server := fixture.recorder.StartAWSProxy(fixture.store)
	t.Cleanup(server.Close)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	configPath := filepath.Join(directory, "config")
	err := os.WriteFile(
		configPath, []byte(strings.ReplaceAll(sharedConfig, "DIRECTORY", directory)), 0o600,
	)
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("AWS_CONFIG_FILE", configPath)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", filepath.Join(directory, "credentials"))
	t.Setenv("AWS_ENDPOINT_URL", server.URL())
	t.Setenv(
		"AWS_ENDPOINT_URL_STS",
		server.URL(),
	) // the STS client of the SDK's credential chain ignores AWS_ENDPOINT_URL
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	return fixture
}

func (f awsFixture) countRequests(verb string) int {
	return len(slices.DeleteFunc(f.recorder.DrainRequests(), func(r proxy.Request) bool { return r.Verb != verb }))
}

func newProvider(options awssource.Options) *awssource.Provider {
	options.Profile, options.Timeout = cmp.Or(options.Profile, "keys"), cmp.Or(options.Timeout, time.Minute)
	options.Log = func(string, ...any) {}
	return awssource.New(options)
}

// readURL returns the source's data.
func readURL(ctx context.Context, provider *awssource.Provider, url string) (string, error) {
	ref, err := source.Parse(url)
	if err != nil {
		return "", err
	}
	snapshot, err := provider.Read(ctx, ref)
	return string(snapshot.Data.Reveal()), err
}

func assertError(t *testing.T, err error, expectedText string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), expectedText) || usererror.GetHint(err) == "" {
		t.Errorf("got error %v with hint %q, expected %q and a hint", err, usererror.GetHint(err), expectedText)
	}
}

// The fake sees the region only in a signature, so the profiles with a second role are what shows it.
func TestRegionOfSourceIsUsedForCredentials(t *testing.T) {
	newAWSFixture(t)
	for _, profile := range []string{"web", "chained", "role", "keys"} {
		for _, url := range []string{"aws-sm://" + secretARN, "aws-ssm://t?region=eu-west-1", "aws-sm://t?region=eu-west-1&role=" + roleARN} {
			provider := newProvider(awssource.Options{Profile: profile})
			if data, err := readURL(t.Context(), provider, url); data != "CANARY" || err != nil {
				t.Errorf("profile %s, %s: %v", profile, url, err)
			}
			_, err := readURL(t.Context(), provider, "aws-sm://t")
			assertError(t, err, "no AWS region is set")
		}
	}
}

func TestProfileOverridesEnvironment(t *testing.T) {
	fixture := newAWSFixture(t)
	t.Setenv("AWS_PROFILE", "keys")
	t.Setenv("AWS_ACCESS_KEY_ID", "test")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "test")
	_, err := readURL(
		t.Context(), newProvider(awssource.Options{Profile: "role"}), "aws-sm://"+secretARN,
	)
	if err != nil {
		t.Fatal(err)
	}
	if count := fixture.countRequests("AssumeRole"); count != 1 {
		t.Errorf("got %d AssumeRole requests, expected 1", count)
	}
	_, err = readURL(t.Context(), newProvider(awssource.Options{Profile: "missing"}), "aws-sm://"+secretARN)
	assertError(t, err, `AWS profile "missing" does not exist`)
}

func TestMFACodeIsReadAndSentOnce(t *testing.T) {
	for _, c := range []struct {
		name, input, expectedError string
		expectedRequestCount       int
	}{
		{"valid code", fakeaws.ValidMFACode + "\r\n", "", 1},
		{"wrong code", "000000\n", "the MFA code was rejected", 1},
		{"malformed code", "12345\n", "is not 6 digits", 0},
		{"end of input", "", "is not 6 digits", 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			fixture := newAWSFixture(t)
			var prompts strings.Builder
			provider := newProvider(
				awssource.Options{Profile: "mfa", Stdin: strings.NewReader(c.input), PromptOutput: &prompts},
			)
			urls := slices.Repeat([]string{"aws-sm://" + secretARN, "aws-sm://t?region=us-east-1"}, 10)
			for _, err := range parallel.Each(4, urls, func(_ int, url string) error {
				_, err := readURL(t.Context(), provider, url)
				return err
			}) {
				if c.expectedError != "" {
					assertError(t, err, c.expectedError)
				} else if err != nil {
					t.Error(err)
				}
			}
			count := fixture.countRequests("AssumeRole")
			if count != c.expectedRequestCount || strings.Count(prompts.String(), "mfa/user") != 1 {
				t.Errorf(
					"got %d AssumeRole requests and prompts %q, expected %d and one prompt",
					count,
					&prompts,
					c.expectedRequestCount,
				)
			}
		})
	}
}

func TestMFAWithoutTerminalIsRejected(t *testing.T) {
	newAWSFixture(t)
	_, err := readURL(t.Context(), newProvider(awssource.Options{Profile: "mfa"}), "aws-sm://"+secretARN)
	assertError(t, err, "standard input is not a terminal")
}

func TestEveryWaitEndsOnTimeoutAndCancellation(t *testing.T) {
	block, throttle := (*proxy.Exchange).BlockUntilCanceled, func(e *proxy.Exchange) { e.Reject(http.StatusTooManyRequests) }
	for _, c := range []struct {
		name, profile, url string
		hook               proxy.Hook
		expectedError      string
	}{
		{"hung read", "keys", "aws-sm://" + secretARN, block, "timed out"},
		{"hung version list", "keys", "aws-sm://" + secretARN + "?version=0000", block, "timed out"},
		{"hung STS", "web", "aws-sm://" + secretARN, block, "timed out retrieving AWS credentials"},
		{"hung credential_process", "hung", "aws-sm://" + secretARN, nil, "timed out retrieving AWS credentials"},
		{"throttled Parameter Store", "keys", "aws-ssm://t?region=eu-west-1", throttle, "timed out"},
	} {
		t.Run(c.name, func(t *testing.T) {
			newAWSFixture(t).recorder.SetHook(c.hook)
			_, err := readURL(
				t.Context(), newProvider(awssource.Options{Profile: c.profile, Timeout: 300 * time.Millisecond}), c.url,
			)
			assertError(t, err, c.expectedError)
			assertCancelable(t, newProvider(awssource.Options{Profile: c.profile, Timeout: time.Hour}), c.url)
		})
	}
	t.Run("MFA prompt", func(t *testing.T) {
		newAWSFixture(t)
		blockedInput, writer := io.Pipe()
		defer writer.Close()
		assertCancelable(
			t,
			newProvider(awssource.Options{Profile: "mfa", Stdin: blockedInput, PromptOutput: io.Discard}),
			"aws-sm://"+secretARN,
		)
	})
}

func assertCancelable(t *testing.T, provider *awssource.Provider, url string) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer time.AfterFunc(100*time.Millisecond, cancel).Stop()
	if _, err := readURL(ctx, provider, url); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, expected context.Canceled", err)
	}
}

func TestConcurrentReadsReuseTheirConnections(t *testing.T) {
	const concurrency = 32
	fixture, provider := newAWSFixture(t), newProvider(awssource.Options{})
	var connectionCount atomic.Int64
	ctx := httptrace.WithClientTrace(
		t.Context(),
		&httptrace.ClientTrace{ConnectStart: func(string, string) { connectionCount.Add(1) }},
	)
	for range 4 {
		var arrivals sync.WaitGroup
		arrivals.Add(concurrency)
		fixture.recorder.SetHook(func(*proxy.Exchange) {
			arrivals.Done()
			arrivals.Wait()
		})
		if err := cmp.Or(parallel.Each(concurrency, make([]int, concurrency), func(int, int) error {
			_, err := readURL(ctx, provider, "aws-sm://t?region=eu-west-1")
			return err
		})...); err != nil {
			t.Fatal(err)
		}
	}
	// A connection can become idle just after its response has been read, so a few more are tolerated.
	if actual := connectionCount.Load(); actual < concurrency || actual > 2*concurrency {
		t.Errorf("got %d connections, expected about %d", actual, concurrency)
	}
}

func TestParameterStoreQuotaFailsNoRead(t *testing.T) {
	for _, c := range []struct{ readCount, concurrency, readerCount int }{{200, 200, 1}, {120, 64, 4}} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			fixture := newAWSFixture(t)
			fixture.store.SetParameterRateLimit(40)
			readers := make(
				[]*awssource.Provider,
				c.readerCount,
			) // several readers simulate shards, which share the quota
			for i := range readers {
				readers[i] = newProvider(awssource.Options{})
			}
			if err := cmp.Or(parallel.Each(c.concurrency, make([]int, c.readCount), func(i, _ int) error {
				_, err := readURL(t.Context(), readers[i%len(readers)], "aws-ssm://t?region=eu-west-1")
				return err
			})...); err != nil {
				t.Error(err)
			}
			if count := fixture.countRequests("GetParameter"); count > 3*c.readCount {
				t.Errorf("got %d requests for %d reads, expected at most 3 per read", count, c.readCount)
			}
		})
	}
}

func TestParameterStoreServerErrorsHaveAnAttemptLimit(t *testing.T) {
	fixture := newAWSFixture(t)
	fixture.recorder.SetHook(func(e *proxy.Exchange) { e.Reject(http.StatusInternalServerError) })
	_, err := readURL(t.Context(), newProvider(awssource.Options{}), "aws-ssm://t?region=eu-west-1")
	assertError(t, err, "after several attempts")
	if count := fixture.countRequests("GetParameter"); count != 6 {
		t.Errorf("got %d requests, expected 6", count)
	}
}

func TestShortenedVersionIDsAreAccepted(t *testing.T) {
	fixture, provider := newAWSFixture(t), newProvider(awssource.Options{})
	ids := []string{
		"terraform-20260105123456789000000001",
		"terraform-20260105123456789000000002",
		"4f1c9a2e-90ab-4def-8edc-ba987f5ec0e1",
	}
	for _, id := range ids {
		fixture.store.PutStringWithID("t", id, id)
	}
	for _, id := range ids {
		data, err := readURL(t.Context(), provider, "aws-sm://"+secretARN+"?version="+source.ShortenVersion(id))
		if data != id || err != nil {
			t.Errorf("version %s: got %q, %v", id, data, err)
		}
	}
	for _, option := range []string{"version=ffffffff", "stage=MISSING"} {
		_, err := readURL(t.Context(), provider, "aws-sm://"+secretARN+"?"+option)
		if !errors.Is(err, source.ErrVersionNotFound) || errors.Is(err, source.ErrNotFound) {
			t.Errorf("%s: got %v, expected only ErrVersionNotFound", option, err)
		}
	}
}
