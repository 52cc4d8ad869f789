package status

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

// evaluator is an Input with its indexes.
type evaluator struct {
	Input
	secrets SecretIndex
	// workloadsByApp holds the workloads that reference each app's Secret or, if there are none, those named after the
	// app.
	workloadsByApp map[string][]Workload
	// usedWithoutHash marks the apps whose current Secret a Job, or a workload that was not injected, references.
	usedWithoutHash map[string]bool
}

func newEvaluator(in Input) evaluator {
	e := evaluator{Input: in, workloadsByApp: map[string][]Workload{}, usedWithoutHash: map[string]bool{}}
	var apps []string
	appsByWorkloadName := map[string]string{}
	secretNames := map[string]string{}
	for _, app := range in.Apps {
		apps = append(apps, app.Name)
		secretNames[app.Name] = app.Injection.Secret
		appsByWorkloadName[app.Name], appsByWorkloadName[in.Tenant+"-"+app.Name] = app.Name, app.Name
	}
	e.secrets = NewSecretIndex(in.Tenant, in.Names, apps)
	matchedByName, podsByWorkload := map[string][]Workload{}, groupPods(in.Objects)
	for _, object := range listWorkloads(in.Objects) {
		workload := e.newWorkload(object, podsByWorkload[object.Ref])
		app, reference := e.secrets.FindApp(workload.Template)
		workload.Container = reference.Container
		isInjected := reference.Name != "" || workload.Annotations[in.Names.Annotation] != ""
		nameMatch := appsByWorkloadName[workload.Name]
		onlyReferencesSecret := app != "" && app != nameMatch && !isInjected && reference.Secret == secretNames[app]
		switch {
		case workload.Kind == workloadstate.KindJob, onlyReferencesSecret:
			e.usedWithoutHash[app] = true
		case app != "":
			e.workloadsByApp[app] = append(e.workloadsByApp[app], workload)
		case nameMatch != "" && !workload.OptedOut:
			matchedByName[nameMatch] = append(matchedByName[nameMatch], workload)
		}
	}
	for app, workloads := range matchedByName {
		if len(e.workloadsByApp[app]) == 0 {
			e.workloadsByApp[app] = workloads
		}
	}
	return e
}

// groupPods returns each workload's Pods, without those that have finished or are terminating.
func groupPods(objects []workloadstate.Object) map[workloadstate.Ref][]workloadstate.Object {
	pods := map[workloadstate.Ref][]workloadstate.Object{}
	for _, pod := range objects {
		if pod.Kind == workloadstate.KindPod && !pod.Inactive && !pod.Terminating {
			pods[pod.Owner] = append(pods[pod.Owner], pod)
		}
	}
	return pods
}

func (e evaluator) newWorkload(object workloadstate.Object, pods []workloadstate.Object) Workload {
	workload := Workload{Object: object, Injection: e.secrets.getInjection(object.Template)}
	for _, pod := range pods {
		if e.secrets.getInjection(pod.Template) == workload.Injection {
			workload.Pods = append(workload.Pods, pod)
		} else {
			workload.OldPods = append(workload.OldPods, pod)
		}
	}
	return workload
}

// Carries reports whether the pod template has the injection. A chart may lack the hash annotation, which is redundant
// if the Secret's name has the hash.
func (w Workload) Carries(injection naming.Injection) bool {
	isIdentifiedByName := w.Injection.Hash == "" && naming.HasHashSuffix(w.Injection.Secret, injection.Hash)
	return w.Injection == injection || isIdentifiedByName && w.Injection.Secret == injection.Secret
}

// listWorkloads gives a Rollout with workloadRef the template of its Deployment, and omits that Deployment if it has no
// replicas.
func listWorkloads(objects []workloadstate.Object) []workloadstate.Object {
	byRef := map[workloadstate.Ref]workloadstate.Object{}
	isReferenced := map[workloadstate.Ref]bool{}
	for _, object := range objects {
		if object.Kind != workloadstate.KindPod {
			byRef[object.Ref] = object
			isReferenced[object.WorkloadRef] = true
		}
	}
	var workloads []workloadstate.Object
	for _, object := range objects {
		isOnlyTemplate := isReferenced[object.Ref] && object.Replicas == 0
		if object.Kind == workloadstate.KindPod || object.IsKnativeChild() || isOnlyTemplate {
			continue
		}
		if referenced, ok := byRef[object.WorkloadRef]; ok {
			object.Template = referenced.Template
			if object.ObservedWorkloadGeneration < referenced.Generation {
				object.Phase = workloadstate.PhaseProgressing
			}
		}
		workloads = append(workloads, object)
	}
	return workloads
}

func (e evaluator) evaluateWorkload(app AppInput) Condition {
	workloads := e.workloadsByApp[app.Name]
	isStale := func(workload Workload) bool { return !workload.Carries(app.Injection) }
	staleIndex := slices.IndexFunc(workloads, isStale)
	switch {
	case e.WorkloadsListFailed:
		return newFailure(StateUnknown, "", "the workloads could not be listed").withHealth(HealthStalled)
	case staleIndex >= 0:
		return newUndeployedFailure(
			app, StateStale, fmt.Sprintf("%s does not have the Secret's hash", workloads[staleIndex].Ref),
		)
	case len(workloads) > 0:
		return Condition{State: StateOK}
	case app.Injection == naming.Injection{} || app.Delivery.OptedOut || e.usedWithoutHash[app.Name]:
		return Condition{State: StateSkipped}
	case app.Delivery.NoWorkload:
		return newFailure(
			StateMissing,
			"add a workload to its manifests, or list the app in excludeApps",
			"the app has config, but no workload uses the Secret",
		)
	case len(e.ForbiddenKinds) > 0:
		return newFailure(
			StateMissing,
			"grant list on those kinds, or deploy the app",
			"no workload uses the Secret, but RBAC does not allow listing %s",
			strings.Join(e.ForbiddenKinds, ", "),
		).withHealth(HealthStalled)
	default:
		return newUndeployedFailure(app, StateMissing, "no workload uses the Secret")
	}
}

// newUndeployedFailure explains why a delivered hash has not reached the cluster, from the app's Application if that is
// known.
func newUndeployedFailure(app AppInput, state State, detail string) Condition {
	application := app.Application
	inspect := "argocd app get " + application.Name
	explain := func(fix, predicate string, health Health) Condition {
		return newFailure(state, fix, "%s: Application %s %s", detail, application.Name, predicate).withHealth(health)
	}
	switch {
	case application.IsSyncingRejectedValue:
		const predicate = "is still running the sync of the rejected value, and this run may not terminate it"
		return explain("argocd app terminate-op "+application.Name, predicate, HealthPaused)
	case application.Failure != "" && application.MayRecover:
		return explain(inspect, application.Failure, HealthStalled)
	case application.Failure != "":
		return explain(inspect, application.Failure, HealthBlocked)
	case application.Blocker != "":
		return explain(inspect, application.Blocker, HealthPaused)
	case application.IsManual:
		return explain("argocd app sync "+application.Name, "has a manual sync policy", HealthPaused)
	case app.Delivery.Mode == DeliveryModeUnknown:
		const fix = "deliver the hash with sync, or with render and kubectl apply"
		return newFailure(state, fix, "%s", detail).withHealth(HealthStalled)
	default:
		return newFailure(state, "sync the app in Argo CD", "%s", detail).withHealth(HealthStalled)
	}
}

func (e evaluator) listWarnings(app AppInput) []string {
	var warnings []string
	for _, workload := range e.workloadsByApp[app.Name] {
		if workload.ReloaderAnnotation != "" && app.Injection.Secret != "" {
			warnings = append(
				warnings,
				fmt.Sprintf(
					"%s has Reloader's annotation %s, so it may restart twice for one change: the hash already rolls it out",
					workload.Ref,
					workload.ReloaderAnnotation,
				),
			)
		}
	}
	return warnings
}
