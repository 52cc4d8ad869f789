package inspect

import (
	"cmp"
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/observe"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
)

const (
	defaultArgoCDNamespace = "argocd"
	maxMessageLength       = 400
)

// readApplications reads the Argo CD Application of each app that is not deployed, to report why.
// An Application that cannot be read is omitted, because the roles for Git delivery do not cover Argo CD.
func (r *statusReader) readApplications(ctx context.Context, bindings []observe.Binding) {
	in, _ := r.buildInput()
	names := status.FindUndeployedApps(in)
	for app, name := range names {
		if _, wasAsked := r.applicationNames[app]; name == "" && !wasAsked {
			for _, binding := range bindings {
				r.applicationNames[app] = cmp.Or(r.applicationNames[app], binding.Observation.FindApplication(ctx, app))
			}
		}
		names[app] = cmp.Or(name, r.applicationNames[app])
	}
	var cache parallel.Memo[string, status.Application]
	parallel.Each(cluster.MaxInFlight, r.input.Apps, func(index int, app status.AppInput) (err error) {
		if name := names[app.Name]; name != "" {
			r.input.Apps[index].Application, err = cache.Get(
				name,
				func() (status.Application, error) { return r.readApplication(ctx, name) },
			)
		}
		return err
	})
}

// readApplication takes a name in the form of a tracking annotation: NAME or NAMESPACE_NAME.
func (r *statusReader) readApplication(ctx context.Context, name string) (_ status.Application, err error) {
	client, namespace := r.client, defaultArgoCDNamespace
	if settings := r.tenant.ArgoCD; settings != nil {
		namespace = settings.Namespace
		if client, err = r.inspector.Observer.Clusters.GetClient(settings.Context); err != nil {
			return status.Application{}, err
		}
	}
	if ownNamespace, ownName, isQualified := strings.Cut(name, "_"); isQualified {
		namespace, name = ownNamespace, ownName
	}
	application, err := client.ArgoCD(namespace).GetApplication(ctx, name)
	if err != nil || application.Metadata.Name == "" ||
		cmp.Or(application.Spec.Destination.Namespace, r.tenant.Namespace) != r.tenant.Namespace {
		return status.Application{}, err
	}
	return r.summarizeApplication(application), nil
}

func (r *statusReader) summarizeApplication(application cluster.Application) status.Application {
	summary := status.Application{Name: application.Metadata.Name, IsManual: !application.IsAutomated()}
	for _, condition := range application.Status.Conditions {
		if condition.Type == "ComparisonError" || condition.Type == "InvalidSpecError" {
			isOutage := regexp.MustCompile(`code = (Unavailable|DeadlineExceeded)|connection re|timeout`).
				MatchString(condition.Message)
			summary.Failure = "failed to render: " + r.sanitizeMessage(condition.Message)
			summary.MayRecover = isOutage || application.IsRefreshing()
			return summary
		}
	}
	operation := application.Status.OperationState
	if operation.Phase == "Failed" || operation.Phase == "Error" || application.IsAwaitingRetry() {
		// With Git delivery, an earlier failure may be that of the previous commit, until Argo CD polls the repository.
		finishedAt, _ := time.Parse(time.RFC3339, operation.FinishedAt)
		mayBeOutdated := r.tenant.ArgoCD == nil && finishedAt.Before(r.start)
		summary.Failure = "failed to sync: " + r.sanitizeMessage(operation.Message)
		summary.MayRecover = application.Operation != nil || mayBeOutdated
	}
	return summary
}

// sanitizeMessage returns one line of limited length, without the credentials of URLs and without any word of a value.
// Argo CD never reads a value, but it repeats the messages of admission webhooks and of hooks, which can.
func (r *statusReader) sanitizeMessage(message string) string {
	message = strings.Join(strings.Fields(message), " ")
	message = regexp.MustCompile(`://\S*@`).ReplaceAllString(message, "://")
	message = regexp.MustCompile(`rpc error: code = \w+ desc = `).ReplaceAllString(message, "")
	message = regexp.MustCompile(`[\pL\pN_+=-]{6,}`).ReplaceAllStringFunc(message, func(word string) string {
		for _, value := range r.values {
			if value.Contains(word) {
				return "[redacted]"
			}
		}
		return word
	})
	if runes := []rune(message); len(runes) > maxMessageLength { // the cause is at the end of a chain of wrapped errors
		message = "..." + string(runes[len(runes)-maxMessageLength:])
	}
	return message
}
