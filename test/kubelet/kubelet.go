// Package kubelet stands in for the kubelet: it sets each pod's status from the Secrets that its first container reads.
package kubelet

import (
	"bytes"
	"context"
	"errors"
	"reflect"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
)

// The markers that a value can contain. A pod whose values have none becomes ready.
const (
	// MarkerCrash puts a pod into a crash loop.
	MarkerCrash = "CRASH"
	// MarkerLateCrash does so once the pod has been ready for LateCrashDelay.
	MarkerLateCrash = "LATE"
	// MarkerUnready keeps a pod running and unready.
	MarkerUnready = "UNREADY"
)

// LateCrashDelay is the minimum; a pod's start time has a resolution of one second.
const LateCrashDelay = 2 * time.Second

// SyncPods updates the status of every pod in the namespace once.
func SyncPods(ctx context.Context, client coreclient.CoreV1Interface, namespace string) error {
	pods, err := client.Pods(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, pod := range pods.Items {
		err = errors.Join(err, syncPod(ctx, client, &pod))
	}
	return err
}

func syncPod(ctx context.Context, client coreclient.CoreV1Interface, pod *corev1.Pod) error {
	values, err := readValues(ctx, client, pod)
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	if pod.Status.StartTime == nil {
		pod.Status.StartTime = new(metav1.Now().Rfc3339Copy())
	}
	isLate := time.Since(pod.Status.StartTime.Time) > LateCrashDelay+time.Second
	container := corev1.ContainerStatus{Name: pod.Spec.Containers[0].Name}
	switch {
	case err != nil:
		container.State.Waiting = &corev1.ContainerStateWaiting{
			Reason:  "CreateContainerConfigError",
			Message: err.Error(),
		}
	case bytes.Contains(values, []byte(MarkerCrash)), isLate && bytes.Contains(values, []byte(MarkerLateCrash)):
		container.State.Waiting, container.RestartCount = &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}, 3
	default:
		container.State.Running = &corev1.ContainerStateRunning{StartedAt: *pod.Status.StartTime}
		container.Ready = !bytes.Contains(values, []byte(MarkerUnready))
	}
	existing := pod.Status.ContainerStatuses
	if len(existing) > 0 && existing[0].Ready == container.Ready &&
		reflect.DeepEqual(existing[0].State.Waiting, container.State.Waiting) {
		return nil
	}
	readiness := corev1.PodCondition{
		Type:               corev1.PodReady,
		Status:             corev1.ConditionFalse,
		LastTransitionTime: metav1.Now(),
	}
	if container.Ready {
		readiness.Status = corev1.ConditionTrue
	}
	pod.Status.Phase = corev1.PodRunning
	pod.Status.Conditions = []corev1.PodCondition{readiness}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{container}
	_, err = client.Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func readValues(ctx context.Context, client coreclient.CoreV1Interface, pod *corev1.Pod) (values []byte, err error) {
	for _, variable := range pod.Spec.Containers[0].Env {
		if variable.ValueFrom == nil || variable.ValueFrom.SecretKeyRef == nil {
			continue
		}
		secret, err := client.Secrets(pod.Namespace).Get(ctx, variable.ValueFrom.SecretKeyRef.Name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		values = append(values, secret.Data[variable.ValueFrom.SecretKeyRef.Key]...)
	}
	return values, nil
}
