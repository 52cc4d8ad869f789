package status_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

func newTemplate(hash string) workloadstate.Template {
	names := naming.NewDefaultScheme()
	return workloadstate.Template{
		Annotations: map[string]string{names.Annotation: hash},
		Variables:   []workloadstate.Variable{{Container: "web", Name: names.Env, Secret: "t-web-info"}},
	}
}

// fixture is a healthy app: a Rollout with one Pod, whose Secret changed from "new" to "other" and back.
type fixture struct {
	status.Input
	workload, pod workloadstate.Object
}

func newFixture() *fixture {
	history := secret.History{
		{Hash: "new", Since: time.Unix(300, 0)},
		{Hash: "other", Since: time.Unix(200, 0)},
		{Hash: "new", Since: time.Unix(100, 0)},
	}
	rollout := workloadstate.Ref{Kind: workloadstate.KindRollout, Name: "web"}
	return &fixture{
		Tenant:       "t",
		Names:        naming.NewDefaultScheme(),
		KubectlFlags: "-n t",
		FormatCommand: func(name string) string {
			return name
		},
		Apps: []status.AppInput{
			{
				Name:      "web",
				Injection: naming.Injection{Secret: "t-web-info", Hash: "new"},
				Secret:    &secret.Observed{Name: "t-web-info", RecordedHash: "new", History: history},
				Delivery:  status.Delivery{Mode: status.DeliveryModeGit, Current: true},
			},
		},
		workload: workloadstate.Object{
			Ref:            rollout,
			Template:       newTemplate("new"),
			Replicas:       1,
			Phase:          workloadstate.PhaseComplete,
			RetainsOldPods: true,
		},
		pod: workloadstate.Object{
			Kind: workloadstate.KindPod, Name: "p", Template: newTemplate("new"), Owner: rollout,
			Ready: true, Containers: []workloadstate.Container{{Name: "web", Started: time.Unix(150, 0)}},
		},
	}
}

func (f *fixture) addOldPod(crashing bool) {
	old := f.pod
	old.Name = "old"
	old.Template = newTemplate("old")
	old.Containers = []workloadstate.Container{{Name: "web", CrashLooping: crashing}}
	f.Objects = append(f.Objects, old)
}

func (f *fixture) useWorkloadRef(observedGeneration int64) {
	referenced := workloadstate.Object{
		Kind:       workloadstate.KindDeployment,
		Name:       "web-base",
		Template:   f.workload.Template,
		Generation: 2,
		Phase:      workloadstate.PhaseComplete,
	}
	f.workload.Template, f.workload.WorkloadRef, f.workload.ObservedWorkloadGeneration = workloadstate.Template{}, referenced.Ref, observedGeneration
	f.Objects = append(f.Objects, referenced)
}

// useStatefulSet makes the workload a StatefulSet with one current Pod and one old Pod.
func (f *fixture) useStatefulSet(oldPodCrashes bool) {
	f.workload.Kind, f.workload.RetainsOldPods, f.workload.Replicas = workloadstate.KindStatefulSet, false, 2
	f.pod.Owner = f.workload.Ref
	f.workload.AwaitsReadyPods = true
	f.addOldPod(oldPodCrashes)
}

func (f *fixture) addWorker(secretName, hash string) {
	template := workloadstate.Template{Secrets: []string{secretName}, Annotations: newTemplate(hash).Annotations}
	f.Objects = append(
		f.Objects,
		workloadstate.Object{
			Kind:     workloadstate.KindDeployment,
			Name:     "worker",
			Template: template,
			Phase:    workloadstate.PhaseComplete,
		},
	)
}

func (f *fixture) useEnvFormat() {
	template := workloadstate.Template{Secrets: []string{"t-web-info"}, Annotations: newTemplate("new").Annotations}
	template.Annotations[naming.FormatAnnotation] = string(naming.FormatEnv)
	f.workload.Template, f.pod.Template = template, template
}

func (f *fixture) removeWorkload() {
	f.workload.Name, f.workload.Template = "other", workloadstate.Template{}
}

// Each expected text is the first failed condition, its state, whether it is transient, and its fix.
func TestFirstFailedCondition(t *testing.T) {
	for name, testCase := range map[string]struct {
		modify   func(*fixture)
		expected string
	}{
		"healthy": {func(*fixture) {}, ""},
		"hash only in the Secret's name": {func(f *fixture) {
			f.Apps[0].Injection = naming.Injection{Secret: "t-web-info-0123456789", Hash: "0123456789ab"}
			f.workload.Template = workloadstate.Template{Secrets: []string{"t-web-info-0123456789"}}
			f.pod.Template = f.workload.Template
		}, ""},
		"invalid source":       {func(f *fixture) { f.SourceInvalid = true }, "source invalid false validate"},
		"held":                 {func(f *fixture) { f.Apps[0].HoldDescription = "held" }, "source held false to end the hold, edit one of these keys again or run resume"},
		"held and rolling out": {func(f *fixture) { f.Apps[0].HoldDescription, f.pod.Ready = "held", false }, "pods rolling true status --wait"},
		"not applied":          {func(f *fixture) { f.Apps[0].SecretState = status.SecretOutdated }, "secret stale false sync"},
		"terminating":          {func(f *fixture) { f.Apps[0].SecretState = status.SecretTerminating }, "secret missing false remove its finalizers, then run sync"},
		"not stamped":          {func(f *fixture) { f.Apps[0].Delivery.Current = false }, "delivered stale false sync"},
		"through render": {func(f *fixture) {
			f.Apps[0].Delivery = status.Delivery{Mode: status.DeliveryModeGit, NotInjected: true}
		}, ""},
		"not refreshed": {func(f *fixture) {
			f.Apps[0].Delivery = status.Delivery{Mode: status.DeliveryModePlugin, Current: true, Pending: true}
		}, "delivered stale false apply"},
		"not synced": {func(f *fixture) { f.workload.Template = newTemplate("old") }, "workload stale true sync the app in Argo CD"},
		"sync failed": {func(f *fixture) {
			f.workload.Template, f.Apps[0].Application = newTemplate("old"), status.Application{Name: "t-web", Failure: "failed to sync"}
		}, "workload stale false argocd app get t-web"},
		"manual sync": {func(f *fixture) {
			f.workload.Template, f.Apps[0].Application = newTemplate("old"), status.Application{Name: "t-web", IsManual: true}
		}, "workload stale true argocd app sync t-web"},
		"workload list failed": {func(f *fixture) { f.WorkloadsListFailed = true }, "workload unknown true "},
		"pod list failed":      {func(f *fixture) { f.PodsListFailed = true }, "pods unknown true "},
		"not ready":            {func(f *fixture) { f.pod.Ready = false }, "pods rolling true status --wait"},
		"paused":               {func(f *fixture) { f.workload.Phase = workloadstate.PhasePaused }, "pods paused true kubectl argo rollouts promote web -n t"},
		"aborted": {
			func(f *fixture) { f.workload.Phase = workloadstate.PhaseAborted }, "pods aborted false kubectl argo rollouts get rollout web -n t",
		},
		"crash loop": {func(f *fixture) { f.pod.Containers[0].CrashLooping = true }, "pods crash-loop false kubectl logs --previous pod/p -n t"},
		"crash loop after a change": {
			func(f *fixture) { f.pod.Containers[0].CrashLooping, f.Apps[0].CanRollBack = true, true },
			"pods crash-loop false kubectl logs --previous pod/p -n t; to take back the latest change, rollback",
		},
		"restored Secret": {func(f *fixture) {
			f.pod.Containers[0].StartFailure = workloadstate.StartFailureTerminal
			f.pod.Containers[0].MissingSecret = "t-web-info"
		}, "pods rolling true kubectl describe pod/p -n t"},
		"timed pause":                  {func(f *fixture) { f.workload.Phase = workloadstate.PhaseTimedPause }, "pods paused true status --wait"},
		"configuration error":          {func(f *fixture) { f.pod.Containers[0].StartFailure = workloadstate.StartFailureTerminal }, "pods degraded false kubectl describe pod/p -n t"},
		"image pull failure":           {func(f *fixture) { f.pod.Containers[0].StartFailure = workloadstate.StartFailureTransient }, "pods rolling true kubectl describe pod/p -n t"},
		"old pods crashing":            {func(f *fixture) { f.addOldPod(true); f.workload.Phase = workloadstate.PhaseProgressing }, "pods rolling true kubectl describe rollout/web -n t"},
		"promoted, with old pods left": {func(f *fixture) { f.addOldPod(false) }, ""},
		"started with the other value": {
			func(f *fixture) { f.pod.Containers[0].Started = time.Unix(250, 0) }, "pods stale false kubectl argo rollouts restart web -n t",
		},
		"a sidecar started with the other value": {func(f *fixture) {
			f.pod.Containers = append(f.pod.Containers, workloadstate.Container{Name: "proxy", Started: time.Unix(250, 0)})
		}, ""},
		"format env, started with the other value": {
			func(f *fixture) { f.useEnvFormat(); f.pod.Containers[0].Started = time.Unix(250, 0) }, "pods stale false kubectl argo rollouts restart web -n t",
		},
		"format env, a sidecar started with the other value": {func(f *fixture) {
			f.useEnvFormat()
			f.pod.Containers = append(f.pod.Containers, workloadstate.Container{Name: "proxy", Started: time.Unix(250, 0)})
		}, ""},
		"workloadRef":                  {func(f *fixture) { f.useWorkloadRef(2) }, ""},
		"workloadRef, aborted earlier": {func(f *fixture) { f.workload.Phase = workloadstate.PhaseAborted; f.useWorkloadRef(1) }, "pods rolling true status --wait"},
		"workloadRef, with pods of its own": {
			func(f *fixture) { f.useWorkloadRef(2); f.Objects[0].Replicas = 1 }, "pods rolling true status --wait",
		},
		"StatefulSet, rolling update":   {func(f *fixture) { f.useStatefulSet(false) }, "pods rolling true status --wait"},
		"StatefulSet, old pod crashing": {func(f *fixture) { f.useStatefulSet(true) }, "pods paused false kubectl delete pod/old -n t"},
		"StatefulSet, partition":        {func(f *fixture) { f.useStatefulSet(false); f.workload.Partition = 1 }, ""},
		"StatefulSet, OnDelete":         {func(f *fixture) { f.useStatefulSet(false); f.workload.UpdatesOnDelete = true }, "pods paused false kubectl delete pod/old -n t"},
		"envFrom with an old hash":      {func(f *fixture) { f.addWorker("t-web-info", "old") }, "workload stale true sync the app in Argo CD"},
		"envFrom with an old Secret":    {func(f *fixture) { f.addWorker("t-web-info-0123456789", "") }, "workload stale true sync the app in Argo CD"},
		"envFrom outside the manifests": {func(f *fixture) { f.addWorker("t-web-info", "") }, ""},
		"only a Job":                    {func(f *fixture) { f.workload.Kind, f.workload.Template = workloadstate.KindJob, newTemplate("") }, ""},
		"no workload in the manifests": {
			func(f *fixture) { f.removeWorkload(); f.Apps[0].Delivery.NoWorkload = true },
			"workload missing false add a workload to its manifests, or list the app in excludeApps",
		},
		"opted out":                 {func(f *fixture) { f.removeWorkload(); f.Apps[0].Delivery.OptedOut = true }, ""},
		"no config, still injected": {func(f *fixture) { f.Apps[0].Injection = naming.Injection{} }, "workload stale true sync the app in Argo CD"},
	} {
		f := newFixture()
		testCase.modify(f)
		f.Objects = append(f.Objects, f.workload, f.pod)
		app, actual := status.Evaluate(f.Input)[0], ""
		if failed := app.FirstFailedCondition; failed != nil {
			actual = fmt.Sprintf("%s %s %t %s", failed.Name, failed.State, failed.Health.IsTransient(), failed.Fix)
		}
		if actual != testCase.expected {
			t.Errorf("%s:\ngot      %q\nexpected %q", name, actual, testCase.expected)
		}
	}
}
