package awssource

import (
	"context"
	"errors"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/smithy-go/logging"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

// configLoader loads the AWS configuration on first use.
type configLoader struct {
	options Options
	mfa     mfaPrompt
	// configs is keyed by whether the region was taken from a source.
	configs parallel.Memo[bool, aws.Config]
}

// load returns the configuration for reading ref. It prompts for an MFA code if the profile needs one; the prompt has
// no timeout.
//
// If no region is configured, the region of the first source that has one is used for STS, which web identity and role
// profiles call. A source without a region never inherits it.
func (l *configLoader) load(ctx context.Context, ref source.Ref) (aws.Config, error) {
	cfg, err := l.configs.Get(false, func() (aws.Config, error) { return l.loadWithRegion(ctx, "") })
	if err == nil && cfg.Region == "" && ref.Region != "" {
		cfg, err = l.configs.Get(true, func() (aws.Config, error) { return l.loadWithRegion(ctx, ref.Region) })
	}
	if missing, ok := errors.AsType[config.SharedConfigProfileNotExistError](err); ok {
		return cfg, usererror.New("%s: AWS profile %q does not exist", ref, missing.Profile).
			Hint("check --aws-profile and AWS_PROFILE against `aws configure list-profiles`")
	}
	if err != nil {
		return cfg, usererror.New("%s: cannot load the AWS configuration: %w", ref, err).
			Hint("check the profile in ~/.aws/config")
	}
	if cfg.Region == "" {
		return cfg, nil // the caller rejects the source, so a prompt would be useless
	}
	return cfg, l.mfa.promptIfRequired(ctx, l.options)
}

func (l *configLoader) loadWithRegion(ctx context.Context, region string) (aws.Config, error) {
	httpClient := awshttp.NewBuildableClient().
		WithTimeout(l.options.Timeout / 3).
		// a hung connection then fails one attempt instead of using the whole timeout
		WithTransportOptions(func(transport *http.Transport) {
			// The SDK keeps ten, so a fleet's other concurrent reads would each make a TLS handshake.
			transport.MaxIdleConnsPerHost = transport.MaxIdleConns
		})
	// The result is shared, so it must not depend on the cancellation of one caller. The SDK bounds its own lookups.
	return config.LoadDefaultConfig(context.WithoutCancel(ctx),
		config.WithSharedConfigProfile(l.options.Profile),
		config.WithRegion(region),
		config.WithAssumeRoleCredentialOptions(l.mfa.configureAssumeRole),
		config.WithHTTPClient(httpClient),
		config.WithRetryer(func() aws.Retryer { return newStandardRetryer() }),
		config.WithLogger(logging.Nop{}))
}
