// Package kubelet stands in for the kubelet: it sets each pod's status from the Secrets that its first container reads.
package kubelet

import (
	"context"
	"errors"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
)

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
	markers, secretErr := readMarkers(ctx, client, pod)
	if secretErr != nil && !apierrors.IsNotFound(secretErr) {
		return secretErr
	}
	status := computeStatus(pod, markers, secretErr, time.Now())
	if equality.Semantic.DeepEqual(status, pod.Status) {
		return nil
	}
	pod.Status = status
	_, err := client.Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// readMarkers returns the markers of the pod's values. As with a real kubelet, a running container keeps the values that
// it started with, even if their Secret is overwritten or deleted.
func readMarkers(ctx context.Context, client coreclient.CoreV1Interface, pod *corev1.Pod) (string, error) {
	for _, container := range pod.Status.ContainerStatuses {
		if container.State.Running != nil {
			return strings.TrimPrefix(container.ContainerID, containerIDPrefix), nil
		}
	}
	values, err := ReadValues(ctx, client, pod)
	return findMarkers(values), err
}

// ReadValues returns the data that the variables of the pod's first container take from Secrets.
func ReadValues(ctx context.Context, client coreclient.CoreV1Interface, pod *corev1.Pod) (values []byte, err error) {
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
