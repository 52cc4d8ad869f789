package workloadstate_test

import (
	"fmt"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

func convertManifest(t *testing.T, typed runtime.Object, manifest string) workloadstate.Object {
	t.Helper()
	if err := yaml.Unmarshal([]byte(manifest), typed); err != nil {
		t.Fatalf("%s: %v", manifest, err)
	}
	object, err := workloadstate.Convert(typed)
	if err != nil {
		t.Fatalf("%s: %v", manifest, err)
	}
	return object
}

func TestSecretsCoversEveryPodSpecField(t *testing.T) {
	pod := convertManifest(t, &corev1.Pod{}, `
spec:
  imagePullSecrets: [{name: a}]
  initContainers: [{name: x, env: [{name: x, valueFrom: {secretKeyRef: {name: b, key: x}}}]}]
  containers: [{name: x, envFrom: [{secretRef: {name: c}}, {configMapRef: {name: x}}]}]
  ephemeralContainers: [{name: x, envFrom: [{secretRef: {name: d}}]}]
  volumes:
  - {name: x, secret: {secretName: e, items: [{key: x, path: x}]}}
  - {name: x, projected: {sources: [{secret: {name: f}}]}}
  - {name: x, csi: {driver: x, nodePublishSecretRef: {name: g}}}
  - {name: x, azureFile: {secretName: h}}
  - {name: x, iscsi: {secretRef: {name: i}}}
  - {name: x, flexVolume: {secretRef: {name: j}}}`)
	if actual := fmt.Sprint(slices.Sorted(slices.Values(pod.Secrets))); actual != "[a b c d e f g h i j]" {
		t.Errorf("got %s, expected a to j", actual)
	}
}

// Each expected text is CrashLooping, StartFailure and Cause.
func TestContainerState(t *testing.T) {
	const (
		crashed = `state: {terminated: {exitCode: 1, reason: Error, message: CANARY, finishedAt: "2020-01-02T00:00:30Z"}}`
		exited  = `restartCount: 2, state: {terminated: {exitCode: 0, reason: Completed}}`
	)
	for status, expected := range map[string]string{
		`containerStatuses: [{restartCount: 0, ` + crashed + `}]`:                                                                          "false||exit code 1",
		`containerStatuses: [{restartCount: 2, ` + crashed + `}]`:                                                                          "true||exit code 1",
		`containerStatuses: [{restartCount: 2, lastState: {terminated: {finishedAt: "2020-01-02T00:00:00Z"}}, ` + crashed + `}]`:           "true||exit code 1",
		`containerStatuses: [{restartCount: 2, lastState: {terminated: {finishedAt: "2020-01-01T00:00:00Z"}}, ` + crashed + `}]`:           "false||exit code 1",
		`containerStatuses: [{` + exited + `}]`:                                                                                            "true||Completed, exit code 0",
		`initContainerStatuses: [{` + exited + `}]`:                                                                                        "false||Completed, exit code 0",
		`initContainerStatuses: [{restartCount: 1, ` + crashed + `}]`:                                                                      "true||exit code 1",
		`containerStatuses: [{state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {reason: OOMKilled, exitCode: 137}}}]`: "true||OOMKilled, exit code 137",
		`containerStatuses: [{state: {waiting: {reason: CreateContainerConfigError, message: 'secret "a" not found'}}}]`:                   `false|terminal|CreateContainerConfigError: secret "a" not found`,
		`containerStatuses: [{state: {waiting: {reason: CreateContainerConfigError, message: CANARY}}}]`:                                   "false|terminal|CreateContainerConfigError",
		`containerStatuses: [{state: {waiting: {reason: CreateContainerConfigError, message: failed to sync secret cache}}}]`:              "false|transient|CreateContainerConfigError",
		`containerStatuses: [{state: {waiting: {reason: RunContainerError, message: CANARY}}}]`:                                            "false|transient|RunContainerError",
		`containerStatuses: [{state: {waiting: {reason: ContainerCreating}}}]`:                                                             "false||",
	} {
		container := convertManifest(t, &corev1.Pod{}, "spec: {restartPolicy: Always}\nstatus: {"+status+"}").Containers[0]
		actual := fmt.Sprintf("%t|%s|%s", container.CrashLooping, container.StartFailure, container.Cause)
		if actual != expected {
			t.Errorf("%s: got %q, expected %q", status, actual, expected)
		}
	}
}

func TestPhaseMatchesKubectlRolloutStatus(t *testing.T) {
	for _, testCase := range []struct {
		typed        runtime.Object
		spec, status string
		expected     workloadstate.Phase
	}{
		{&appsv1.Deployment{}, "", "replicas: 2, updatedReplicas: 2, availableReplicas: 2", workloadstate.PhaseComplete},
		{&appsv1.Deployment{}, "", "replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 1", workloadstate.PhaseProgressing},
		{&appsv1.Deployment{}, "", "replicas: 3, updatedReplicas: 2, availableReplicas: 3", workloadstate.PhaseProgressing},
		{&appsv1.Deployment{}, "paused: true", "replicas: 2, availableReplicas: 2", workloadstate.PhasePaused},
		{&appsv1.Deployment{}, "", "conditions: [{type: Progressing, reason: ProgressDeadlineExceeded}]", workloadstate.PhaseDegraded},
		{&appsv1.StatefulSet{}, "", "availableReplicas: 2, updatedReplicas: 1", workloadstate.PhaseProgressing},
		{&appsv1.StatefulSet{}, "minReadySeconds: 9", "readyReplicas: 2, updatedReplicas: 2", workloadstate.PhaseProgressing},
		{&appsv1.StatefulSet{}, "updateStrategy: {rollingUpdate: {partition: 1}}", "availableReplicas: 2, updatedReplicas: 1", workloadstate.PhaseComplete},
		{&appsv1.DaemonSet{}, "", "desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 1", workloadstate.PhaseProgressing},
		{&appsv1.DaemonSet{}, "", "desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 2", workloadstate.PhaseComplete},
	} {
		manifest := fmt.Sprintf("spec: {replicas: 2, %s}\nstatus: {%s}", testCase.spec, testCase.status)
		if actual := convertManifest(t, testCase.typed, manifest).Phase; actual != testCase.expected {
			t.Errorf("%T %s: got %s, expected %s", testCase.typed, manifest, actual, testCase.expected)
		}
	}
}

// Each expected text is the kind, phase, replicas, partition and failure reason.
func TestConvertCustom(t *testing.T) {
	const knative, cloneSet = "apiVersion: serving.knative.dev/v1\nkind: Service\n", "apiVersion: apps.kruise.io/v1alpha1\nkind: CloneSet\n"
	for manifest, expected := range map[string]string{
		knative: "Service.serving.knative.dev progressing 0 0 ",
		knative + `status: {observedGeneration: 2, conditions: [{type: Ready, status: "True"}]}`:                               "Service.serving.knative.dev complete 0 0 ",
		knative + `status: {observedGeneration: 2, conditions: [{type: Ready, status: "False", reason: RevisionFailed}]}`:      "Service.serving.knative.dev degraded 0 0 RevisionFailed",
		knative + `status: {observedGeneration: 1, conditions: [{type: Ready, status: "False", reason: RevisionFailed}]}`:      "Service.serving.knative.dev progressing 0 0 ",
		cloneSet + "spec: {replicas: 5, updateStrategy: {partition: 50%}}\nstatus: {observedGeneration: 2}":                    "CloneSet.apps.kruise.io complete 5 3 ",
		cloneSet + "spec: {updateStrategy: {paused: true}}\nstatus: {observedGeneration: 2}":                                   "CloneSet.apps.kruise.io paused 1 0 ",
		"apiVersion: apps.openshift.io/v1\nkind: DeploymentConfig\nstatus: {conditions: [{reason: ProgressDeadlineExceeded}]}": "DeploymentConfig.apps.openshift.io degraded 1 0 ProgressDeadlineExceeded",
		"apiVersion: keda.sh/v1alpha1\nkind: ScaledJob":                                                                        "ScaledJob.keda.sh complete 0 0 ",
	} {
		var raw unstructured.Unstructured
		if err := yaml.Unmarshal([]byte("metadata: {generation: 2}\n"+manifest), &raw.Object); err != nil {
			t.Fatal(err)
		}
		object, err := workloadstate.ConvertCustom(&raw, "spec.template")
		actual := fmt.Sprintf(
			"%s %s %d %d %s", object.Kind, object.Phase, object.Replicas, object.Partition, object.FailureReason,
		)
		if err != nil || actual != expected {
			t.Errorf("%s: got %q and error %v, expected %q", manifest, actual, err, expected)
		}
	}
}
