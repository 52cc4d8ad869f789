package awssource

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/smithy-go"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

// sanitizeAWSError converts an SDK error into one with the source, the region and a hint. It omits the free text of a
// response, because a proxy between tiersecret and AWS could echo the secret value in it.
func sanitizeAWSError(ctx context.Context, ref source.Ref, err error) error {
	location := fmt.Sprintf("%s in %s", ref, ref.Region)
	newError := func(format string, args ...any) *usererror.Error {
		return usererror.New("%s: %w", location, fmt.Errorf(format, args...))
	}
	// The SDK has no error type for a failure of the credential chain.
	_, credentials, isCredentialError := strings.Cut(err.Error(), "get identity: ")
	_, isUndecodable := errors.AsType[*smithy.DeserializationError](err)
	_, isExhausted := errors.AsType[*retry.MaxAttemptsError](err)
	_, isProcessError := errors.AsType[*processcreds.ProviderError](err)
	network, isUnreachable := errors.AsType[*net.OpError](err)
	certificate, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	api, isAPIError := errors.AsType[smithy.APIError](err)
	switch {
	case errors.Is(err, context.Canceled):
		return context.Canceled
	case isProcessError: // its text may quote the credentials
		return newError("the profile's credential_process failed").Hint("run the command manually to see its error")
	case isCredentialError && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return newError("timed out retrieving AWS credentials").
			Hint("check the profile's credential_process and the network path to STS, or raise --request-timeout")
	case errors.Is(err, errMFACodeUsed),
		isCredentialError && strings.Contains(credentials, "MultiFactorAuthentication"):
		return newError("%w", errMFACodeUsed).Hint("rerun, and enter a new code")
	case isCredentialError && ref.Role != "":
		return newError("cannot assume %s: %s", ref.Role, credentials).
			Hint("the role must trust the caller, and the caller needs sts:AssumeRole on it")
	case isCredentialError:
		return newError("no usable AWS credentials: %s", credentials).Hint("pass --aws-profile, or run `aws sso login`")
	case errors.Is(err, context.DeadlineExceeded) && ref.Kind == source.ParameterStore:
		return newError(
			"timed out",
		).Hint("check the network path to AWS and other users of Parameter Store's request quota, or raise --request-timeout")
	case errors.Is(err, context.DeadlineExceeded):
		return newError("timed out").Hint("check the network path to AWS, or raise --request-timeout")
	case isUnreachable:
		return newError("%w", network).Hint("check the network path to AWS, and AWS_ENDPOINT_URL")
	case isUntrusted:
		return newError("%w", certificate).Hint("check AWS_CA_BUNDLE and any proxy")
	case isUndecodable || !isAPIError:
		return newError("cannot decode the response").Hint("check AWS_ENDPOINT_URL and any proxy, then rerun")
	case isExhausted:
		return newError("still %s after several attempts", getErrorCode(api)).
			Hint("rerun; for many tenants, lower --parallel")
	}
	return sanitizeAPIError(ref, api, getIAMAction(ref, err), newError)
}

func sanitizeAPIError(
	ref source.Ref,
	api smithy.APIError,
	action string,
	newError func(format string, args ...any) *usererror.Error,
) error {
	switch code := api.ErrorCode(); code {
	case "ResourceNotFoundException", "ParameterNotFound", "ParameterVersionNotFound":
		if arn.IsARN(ref.Name) && ref.Kind == source.SecretsManager {
			return newError("%w", source.ErrNotFound).
				Hint("check the ARN, and pass the complete ARN: AWS misparses one that lacks its six-character suffix")
		}
		return newError("%w", source.ErrNotFound).
			Hint("check the name, AWS_REGION and AWS_PROFILE, or name another source with --source")
	case "InvalidRequestException":
		if !strings.Contains(api.ErrorMessage(), "delet") { // the code also covers other invalid states
			return newError("it is unusable (%s)", code).Hint("the aws CLI shows the whole message")
		}
		return newError("%w, as it is scheduled for deletion", source.ErrNotFound).
			Hint("restore it with `aws secretsmanager restore-secret`, or remove it from the config")
	case "AccessDeniedException", "AccessDenied", "DecryptionFailure":
		return newError("access denied%s", formatDeniedPrincipal(api)).
			Hint("allow %s on it, and kms:Decrypt if it uses a customer managed key", action)
	case "ExpiredTokenException", "UnrecognizedClientException", "InvalidSignatureException":
		return newError("AWS rejected the credentials (%s)", code).Hint("renew them, and check this machine's clock")
	default:
		return newError("AWS returned %s", getErrorCode(api)).
			Hint("check the source's name and options; the aws CLI shows the whole message")
	}
}

// getErrorCode returns the error's code if it has the syntax of one, and so cannot be an echoed value.
func getErrorCode(api smithy.APIError) string {
	return cmp.Or(regexp.MustCompile(`^(?:[A-Z][a-z]+|KMS)+$`).FindString(api.ErrorCode()), "an error")
}

// formatDeniedPrincipal returns " to PRINCIPAL" if the error names the principal that IAM denied.
func formatDeniedPrincipal(api smithy.APIError) string {
	match := regexp.MustCompile(`^User: (arn:[\w:/+=,.@-]+) is not authorized`).
		FindStringSubmatch(api.ErrorMessage())
	if match != nil {
		return " to " + match[1]
	}
	return ""
}

// getIAMAction returns the IAM action of the failed operation.
func getIAMAction(ref source.Ref, err error) string {
	prefix := "secretsmanager:"
	if ref.Kind == source.ParameterStore {
		prefix = "ssm:"
	}
	if operation, ok := errors.AsType[*smithy.OperationError](err); ok {
		return prefix + operation.Operation()
	}
	return prefix + "*"
}
