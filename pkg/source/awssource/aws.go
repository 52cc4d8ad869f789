// Package awssource reads Secrets Manager and Parameter Store, and receives their events from SQS.
// It is the only user of the AWS SDK, and it never writes a source.
package awssource

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

// Options configures a Provider.
type Options struct {
	Stdin io.Reader
	// PromptOutput receives the prompt for an MFA code, which is read from Stdin.
	// It must be nil unless Stdin is a terminal.
	PromptOutput io.Writer
	// Profile is the AWS profile. If set, it overrides AWS_PROFILE and the credentials in the environment.
	Profile string
	// Timeout bounds one AWS operation, including credential retrieval and retries. Zero means no timeout.
	Timeout time.Duration
	// Log is called after each AWS operation.
	Log func(format string, args ...any)
}

// Provider implements source.Provider and source.VersionLister. It is safe for concurrent use.
type Provider struct{ clients *awsClients }

// New returns a Provider. It loads AWS's configuration only when that is needed.
func New(options Options) *Provider {
	return &Provider{clients: &awsClients{options: options, config: &configLoader{options: options}}}
}

// awsClients shares one set of credentials, and one client per service, region and role.
type awsClients struct {
	options  Options
	config   *configLoader
	services parallel.Memo[source.Ref, service]
}

// callAWS runs one operation under Options.Timeout, and returns a sanitized error.
func callAWS[T any](
	ctx context.Context,
	clients *awsClients,
	ref source.Ref,
	call func(service, context.Context, source.Ref) (T, error),
) (T, error) {
	var zero T
	base, err := clients.config.load(ctx, ref)
	if err != nil {
		return zero, err
	}
	if ref.Region = cmp.Or(ref.Region, base.Region); ref.Region == "" {
		return zero, usererror.New("%s: no AWS region is set", ref).
			Hint("set AWS_REGION, or name the source by its full ARN")
	}
	client, _ := clients.services.Get(
		source.Ref{Kind: ref.Kind, Region: ref.Region, Role: ref.Role},
		func() (service, error) {
			return newService(base, ref), nil
		},
	)
	if timeout := clients.options.Timeout; timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	start := time.Now()
	result, err := call(client, ctx, ref)
	clients.options.Log("AWS %s in %s responded in %s", ref, ref.Region, time.Since(start).Round(time.Millisecond))
	if err != nil {
		return zero, sanitizeAWSError(ctx, ref, err)
	}
	return result, nil
}

func newService(cfg aws.Config, ref source.Ref) service {
	cfg.Region = ref.Region
	if ref.Role != "" {
		cfg.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(cfg), ref.Role,
			func(o *stscreds.AssumeRoleOptions) { o.RoleSessionName = "tiersecret" }))
	}
	if ref.Kind == source.ParameterStore {
		cfg.Retryer = newParameterStoreRetryer
		return parameterStore{ssm.NewFromConfig(cfg)}
	}
	return secretsManager{secretsmanager.NewFromConfig(cfg)}
}

// parseIdentity uses the ARN in AWS's response, which is the only field that has the account.
func parseIdentity(ref source.Ref, resource, name *string) (source.Identity, error) {
	parsed, err := arn.Parse(aws.ToString(resource))
	if err != nil {
		return source.Identity{}, fmt.Errorf("the response has no valid ARN: %w", err)
	}
	return source.Identity{
		URL:     source.Ref{Kind: ref.Kind, Name: aws.ToString(name)}.String(),
		Account: parsed.AccountID,
		Region:  parsed.Region,
	}, nil
}
