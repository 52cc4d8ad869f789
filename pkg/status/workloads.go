package status

import (
	"cmp"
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
	workloadsByApp map[string][]workloadstate.Object
	// usedWithoutHash marks the apps whose current Secret a Job, or a workload that was not injected, references.
	usedWithoutHash map[string]bool
	podsByWorkload  map[workloadstate.Ref][]workloadstate.Object
}

func newEvaluator(in Input) evaluator {
	e := evaluator{
		Input: in, workloadsByApp: map[string][]workloadstate.Object{}, usedWithoutHash: map[string]bool{},
		podsByWorkload: map[workloadstate.Ref][]workloadstate.Object{},
	}
	var apps []string
	appsByWorkloadName := map[string]string{}
	secretNames := map[string]string{}
	for _, app := range in.Apps {
		apps = append(apps, app.Name)
		secretNames[app.Name] = app.Injection.Secret
		appsByWorkloadName[app.Name], appsByWorkloadName[in.Tenant+"-"+app.Name] = app.Name, app.Name
	}
	e.secrets = NewSecretIndex(in.Tenant, in.Names, apps)
	matchedByName := map[string][]workloadstate.Object{}
	for _, workload := range listWorkloads(in.Objects) {
		app, reference := e.secrets.FindApp(workload.Template)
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
	for _, pod := range in.Objects {
		if pod.Kind == workloadstate.KindPod && !pod.Inactive && !pod.Terminating {
			e.podsByWorkload[pod.Owner] = append(e.podsByWorkload[pod.Owner], pod)
		}
	}
	return e
}

// FindUndeployedApps maps each app whose workloads lack its injection to the Application that tracks one of them, or to
// "".
func FindUndeployedApps(in Input) map[string]string {
	e, applications := newEvaluator(in), map[string]string{}
	for _, app := range in.Apps {
		if state := e.evaluateWorkload(app).State; state != StateStale && state != StateMissing {
			continue
		}
		applications[app.Name] = ""
		for _, workload := range e.workloadsByApp[app.Name] {
			applications[app.Name] = cmp.Or(applications[app.Name], workload.Application)
		}
	}
	return applications
}

// listWorkloads gives a Rollout with workloadRef the template of its Deployment, and omits that Deployment if it has no
// replicas.
func listWorkloads(objects []workloadstate.Object) []workloadstate.Object {
	byRef := map[workloadstate.Ref]workloadstate.Object{}
	isWorkloadRefTarget := map[workloadstate.Ref]bool{}
	for _, object := range objects {
		if object.Kind != workloadstate.KindPod {
			byRef[object.Ref] = object
			isWorkloadRefTarget[object.WorkloadRef] = true
		}
	}
	var workloads []workloadstate.Object
	for _, object := range objects {
		isOnlyTemplate := isWorkloadRefTarget[object.Ref] && object.Replicas == 0
		if object.Kind == workloadstate.KindPod || object.IsKnativeChild() || isOnlyTemplate {
			continue
		}
		if target, ok := byRef[object.WorkloadRef]; ok {
			object.Template = target.Template
			if object.ObservedWorkloadGeneration < target.Generation {
				object.Phase = workloadstate.PhaseProgressing
			}
		}
		workloads = append(workloads, object)
	}
	return workloads
}

func (e evaluator) evaluateWorkload(app AppInput) Condition {
	workloads := e.workloadsByApp[app.Name]
	staleIndex := slices.IndexFunc(workloads, func(workload workloadstate.Object) bool {
		return e.secrets.getInjection(workload.Template) != app.Injection
	})
	switch {
	case e.WorkloadsListFailed:
		return newFailure(StateUnknown, "", "the workloads could not be listed")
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
		).asTransient()
	default:
		return newUndeployedFailure(app, StateMissing, "no workload uses the Secret")
	}
}

// newUndeployedFailure explains why a delivered hash has not reached the cluster, from the app's Application if that is
// known.
func newUndeployedFailure(app AppInput, state State, detail string) Condition {
	application := app.Application
	inspect := "argocd app get " + application.Name
	switch {
	case application.Failure != "":
		failure := newFailure(state, inspect, "%s: Application %s %s", detail, application.Name, application.Failure)
		if application.MayRecover {
			return failure.asTransient()
		}
		return failure
	case application.IsManual:
		return newFailure(
			state,
			"argocd app sync "+application.Name,
			"%s: Application %s has a manual sync policy",
			detail,
			application.Name,
		).asTransient()
	case app.Delivery.Mode == DeliveryModeUnknown:
		return newFailure(
			state, "deliver the hash with sync, or with render and kubectl apply", "%s", detail,
		).asTransient()
	default:
		return newFailure(state, "sync the app in Argo CD", "%s", detail).asTransient()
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
