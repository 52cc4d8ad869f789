package workloadstate

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const (
	knativeGroup   = "serving.knative.dev"
	kruiseGroup    = "apps.kruise.io"
	openShiftGroup = "apps.openshift.io"
)

// IsKnativeChild reports whether Knative generated the object from a Service or a Configuration.
// There is one such Deployment for every past revision.
func (o Object) IsKnativeChild() bool { return strings.HasSuffix(o.Owner.Kind, "."+knativeGroup) }

// ConvertCustom converts a workload of any kind whose pod template is at the dotted podTemplatePath.
// The phase follows the Kubernetes API conventions, and the specifics of Knative, OpenKruise and OpenShift.
func ConvertCustom(raw *unstructured.Unstructured, podTemplatePath string) (Object, error) {
	group := raw.GroupVersionKind().Group
	var template corev1.PodTemplateSpec
	field, _, _ := unstructured.NestedFieldNoCopy(raw.Object, strings.Split(podTemplatePath, ".")...)
	fields, ok := field.(map[string]any)
	if ok && runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &template) != nil {
		return Object{}, fmt.Errorf(
			"%s of %s %s is not a valid pod template", podTemplatePath, raw.GetKind(), raw.GetName(),
		)
	}
	object := newObject(QualifyKind(group, raw.GetKind()), &metav1.ObjectMeta{
		Name:            raw.GetName(),
		Generation:      raw.GetGeneration(),
		Labels:          raw.GetLabels(),
		Annotations:     raw.GetAnnotations(),
		OwnerReferences: raw.GetOwnerReferences(),
	}, &template)
	object.applyConditions(raw, group)
	switch group {
	case knativeGroup:
		object.RetainsOldPods = true
	case kruiseGroup, openShiftGroup:
		object.applyUpdateStrategy(raw)
	}
	observedGeneration, isReported, _ := unstructured.NestedInt64(raw.Object, "status", "observedGeneration")
	if (isReported || group == knativeGroup || group == kruiseGroup) && observedGeneration < object.Generation {
		object.Phase, object.FailureReason = PhaseProgressing, ""
	}
	return object, nil
}

func (o *Object) applyConditions(raw *unstructured.Unstructured, group string) {
	conditions, _, _ := unstructured.NestedSlice(raw.Object, "status", "conditions")
	for _, condition := range conditions {
		fields, _ := condition.(map[string]any)
		reason, _ := fields["reason"].(string)
		isNotReady := fields["type"] == "Ready" && fields["status"] != "True"
		switch {
		// Knative sets Ready to Unknown while it progresses. Other controllers use False for that too.
		case isNotReady && fields["status"] == "False" && group == knativeGroup, reason == "ProgressDeadlineExceeded":
			o.Phase = PhaseDegraded
			o.FailureReason = sanitizeReason(reason)
		case isNotReady && o.Phase == PhaseComplete:
			o.Phase = PhaseProgressing
			o.FailureReason = sanitizeReason(reason)
		}
	}
}

func (o *Object) applyUpdateStrategy(raw *unstructured.Unstructured) {
	replicas, found, _ := unstructured.NestedInt64(raw.Object, "spec", "replicas")
	if raw.GetKind() == KindDaemonSet {
		replicas, _, _ = unstructured.NestedInt64(raw.Object, "status", "desiredNumberScheduled")
	} else if !found {
		replicas = 1
	}
	o.Replicas = int(replicas)
	strategyType, _, _ := unstructured.NestedString(raw.Object, "spec", "updateStrategy", "type")
	o.UpdatesOnDelete = strategyType == "OnDelete"
	for _, path := range [][]string{{"spec"}, {"spec", "updateStrategy"}, {"spec", "updateStrategy", "rollingUpdate"}} {
		fields, _, _ := unstructured.NestedFieldNoCopy(raw.Object, path...)
		strategy, _ := fields.(map[string]any)
		if partition := strategy["partition"]; partition != nil { // a count or a percentage
			o.Partition, _ = intstr.GetScaledValueFromIntOrPercent(
				new(intstr.Parse(fmt.Sprint(partition))), o.Replicas, true,
			)
		}
		if strategy["paused"] == true && o.Phase == PhaseComplete {
			o.Phase = PhasePaused
		}
	}
}
