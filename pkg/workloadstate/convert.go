package workloadstate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Convert converts a Pod, a Job or an object of one of ListWorkloadKinds. A Rollout must be unstructured.
func Convert(object runtime.Object) (Object, error) {
	switch o := object.(type) {
	case *corev1.Pod:
		return convertPod(o), nil
	case *appsv1.Deployment:
		return convertDeployment(o), nil
	case *appsv1.StatefulSet:
		return convertStatefulSet(o), nil
	case *appsv1.DaemonSet:
		return convertDaemonSet(o), nil
	case *batchv1.Job:
		return newObject(KindJob, &o.ObjectMeta, &o.Spec.Template), nil
	case *batchv1.CronJob:
		return newObject(KindCronJob, &o.ObjectMeta, &o.Spec.JobTemplate.Spec.Template), nil
	case *unstructured.Unstructured:
		return convertRollout(o)
	default:
		return Object{}, fmt.Errorf("unexpected %T from the API server", object)
	}
}

// IsInactive reports whether object is a Pod that has finished, or a revision without Pods.
func IsInactive(object runtime.Object) bool {
	switch o := object.(type) {
	case *corev1.Pod:
		return o.Status.Phase == corev1.PodSucceeded || o.Status.Phase == corev1.PodFailed
	case *appsv1.ReplicaSet:
		return getReplicaCount(o.Spec.Replicas) == 0 && o.Status.Replicas == 0
	case *appsv1.ControllerRevision:
		return true
	default:
		return false
	}
}

// QualifyKind returns the value of Ref.Kind for a kind of an API group.
func QualifyKind(group, kind string) string {
	isArgoRollout := group == "argoproj.io" && kind == KindRollout
	if isArgoRollout || slices.Contains([]string{"", "apps", "batch", "extensions"}, group) {
		return kind
	}
	return kind + "." + group
}

// newObject returns an Object in PhaseComplete that needs no Pods.
func newObject(kind string, meta *metav1.ObjectMeta, template *corev1.PodTemplateSpec) Object {
	injectSetting := cmp.Or(template.Annotations[injectAnnotation], meta.Annotations[injectAnnotation])
	object := Object{
		Ref:         Ref{kind, meta.Name},
		Template:    convertTemplate(template),
		Application: getTrackingApplication(meta),
		Generation:  meta.Generation,
		Phase:       PhaseComplete,
		OptedOut:    injectSetting == "false",
		ReloaderAnnotation: cmp.Or(
			findReloaderAnnotation(meta.Annotations),
			findReloaderAnnotation(template.Annotations),
		),
	}
	if owner := metav1.GetControllerOfNoCopy(meta); owner != nil {
		object.Owner = Ref{
			QualifyKind(schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).Group, owner.Kind),
			owner.Name,
		}
	}
	return object
}

const injectAnnotation = "tiersecret/inject"

func getReplicaCount(replicas *int32) int {
	if replicas == nil {
		return 1
	}
	return int(*replicas)
}

// getTrackingApplication reads Argo CD's tracking annotation, "application:group/kind:namespace/name", or else its
// instance label. An Application outside Argo CD's own namespace is named "namespace_name" in both.
func getTrackingApplication(meta *metav1.ObjectMeta) string {
	if application, _, found := strings.Cut(meta.Annotations["argocd.argoproj.io/tracking-id"], ":"); found {
		return application
	}
	return cmp.Or(meta.Labels["argocd.argoproj.io/instance"], meta.Labels["app.kubernetes.io/instance"])
}

func findReloaderAnnotation(annotations map[string]string) string {
	for _, key := range []string{
		"reloader.stakater.com/auto", "secret.reloader.stakater.com/auto", "secret.reloader.stakater.com/reload",
	} {
		if value := annotations[key]; value != "" && value != "false" {
			return key
		}
	}
	return ""
}
