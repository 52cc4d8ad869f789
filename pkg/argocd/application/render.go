package application

import (
	"regexp"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
)

const (
	conditionComparisonError  = "ComparisonError"
	conditionInvalidSpecError = "InvalidSpecError"

	// buildFailurePattern matches the errors that Argo CD reports after it has fetched the repository.
	buildFailurePattern = `(?i)kustomize build|helm template|error generating manifests|code = FailedPrecondition|` +
		`app path does not exist`
	// networkFailurePattern matches a build that could not reach a remote base, a chart repository or the API server.
	networkFailurePattern = `(?i)code = (Unavailable|DeadlineExceeded)|time(d )?out|deadline exceeded|dial tcp|` +
		`connection re|no such host|could not resolve|unable to access|failed to connect|\bEOF\b|` +
		`(code|error|status):? (429|5\d\d)\b|too many requests|service unavailable|bad gateway|internal server error`
)

// FindRenderError returns the condition that says that Argo CD's last comparison has no manifests.
func FindRenderError(application cluster.Application) (_ cluster.ApplicationCondition, found bool) {
	return application.FindCondition(conditionComparisonError, conditionInvalidSpecError)
}

// isPermanent reports whether a render error lasts until someone edits the repository or the Application.
// Argo CD retries every comparison, and an outage can have any text, so an error is permanent only on evidence: the
// spec is invalid, or the repository was fetched and its build failed.
func isPermanent(renderError cluster.ApplicationCondition) bool {
	isInvalidSpec := renderError.Type == conditionInvalidSpecError
	hasBuildFailed := regexp.MustCompile(buildFailurePattern).MatchString(renderError.Message)
	hasNetworkFailed := regexp.MustCompile(networkFailurePattern).MatchString(renderError.Message)
	return (isInvalidSpec || hasBuildFailed) && !hasNetworkFailed
}
