package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

// deploy applies the repository's workloads, as Argo CD would.
func (t tenant) deploy(ctx context.Context) error {
	for _, app := range t.ListApps() {
		manifest, err := os.ReadFile(filepath.Join(t.repo, "apps", app, "workload.yaml"))
		if err != nil {
			return err
		}
		if err := t.cluster.Apply(ctx, t.Name, string(manifest)); err != nil {
			return err
		}
	}
	return nil
}

// readDeployedValue returns the value in the Secret that the app's Deployment refers to.
func (t tenant) readDeployedValue(ctx context.Context, app string) ([]byte, error) {
	deployments, err := getObjects[appsv1.Deployment](ctx, t, testenv.Ref{Resource: "deployments", Name: app})
	if err != nil {
		return nil, err
	}
	for _, variable := range deployments[0].Spec.Template.Spec.Containers[0].Env {
		if variable.ValueFrom == nil {
			continue
		}
		reference := variable.ValueFrom.SecretKeyRef
		secrets, err := getObjects[corev1.Secret](ctx, t, testenv.Ref{Resource: "secrets", Name: reference.Name})
		if err != nil {
			return nil, err
		}
		return secrets[0].Data[reference.Key], nil
	}
	return nil, fmt.Errorf("the Deployment %s refers to no Secret", app)
}

// startPods completes the rollout of every changed Deployment.
func (t tenant) startPods(ctx context.Context) error { return t.simulateRollouts(ctx, "") }

// crashNextPod is startPods, except that the app's first new pod is in a crash loop and its old pods remain.
func (t tenant) crashNextPod(app string) step {
	return func(ctx context.Context) error { return t.simulateRollouts(ctx, app) }
}

// simulateRollouts does the work of the Deployment controller, the ReplicaSet controller and the kubelet,
// so that the demo does not have to build kube-controller-manager.
func (t tenant) simulateRollouts(ctx context.Context, crashingApp string) error {
	deployments, err := getObjects[appsv1.Deployment](ctx, t, testenv.Ref{Resource: "deployments"})
	for _, deployment := range deployments {
		if deployment.Status.ObservedGeneration != deployment.Generation {
			err = errors.Join(err, t.simulateRollout(ctx, &deployment, deployment.Name == crashingApp))
		}
	}
	return err
}

func (t tenant) simulateRollout(ctx context.Context, deployment *appsv1.Deployment, isCrashing bool) error {
	desiredCount := *deployment.Spec.Replicas
	updatedCount, totalCount := desiredCount, desiredCount
	if isCrashing {
		updatedCount, totalCount = 1, desiredCount+1
	}
	replicaSet, err := t.createReplicaSet(ctx, deployment, updatedCount)
	if err != nil {
		return err
	}
	if err := t.createPods(ctx, replicaSet, isCrashing); err != nil {
		return err
	}
	if !isCrashing {
		hashLabel := appsv1.DefaultDeploymentUniqueLabelKey
		err := t.scaleDown(
			ctx,
			fmt.Sprintf("app=%s,%s!=%s", deployment.Name, hashLabel, replicaSet.Labels[hashLabel]),
		)
		if err != nil {
			return err
		}
	}
	return t.cluster.Patch(
		ctx,
		testenv.Ref{Resource: "deployments", Namespace: t.Name, Name: deployment.Name},
		fmt.Sprintf(
			`{"status": {"observedGeneration": %d, "replicas": %d, "updatedReplicas": %d, "readyReplicas": %d, "availableReplicas": %[4]d}}`,
			deployment.Generation,
			totalCount,
			updatedCount,
			desiredCount,
		),
		"status",
	)
}

// createReplicaSet creates the ReplicaSet of the Deployment's template, or reuses the one of an earlier revision.
func (t tenant) createReplicaSet(
	ctx context.Context,
	deployment *appsv1.Deployment,
	replicaCount int32,
) (*appsv1.ReplicaSet, error) {
	template := deployment.Spec.Template.DeepCopy()
	hash := fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(template.String())))
	template.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = hash
	name := deployment.Name + "-" + hash
	err := t.applyObject(
		ctx,
		&appsv1.ReplicaSet{
			APIVersion:  "apps/v1",
			Kind:        "ReplicaSet",
			Name:        name,
			Labels:      template.Labels,
			Annotations: map[string]string{"deployment.kubernetes.io/revision": fmt.Sprint(deployment.Generation)},
			OwnerReferences: []metav1.OwnerReference{
				*metav1.NewControllerRef(deployment, deployment.GroupVersionKind()),
			},
			Spec: appsv1.ReplicaSetSpec{
				Replicas: &replicaCount,
				Selector: metav1.SetAsLabelSelector(template.Labels),
				Template: *template,
			},
		},
	)
	if err != nil {
		return nil, err
	}
	created, err := getObjects[appsv1.ReplicaSet](ctx, t, testenv.Ref{Resource: "replicasets", Name: name})
	if err != nil {
		return nil, err
	}
	return &created[0], nil
}

func (t tenant) createPods(ctx context.Context, replicaSet *appsv1.ReplicaSet, isCrashing bool) (err error) {
	template := replicaSet.Spec.Template
	container := corev1.ContainerStatus{Name: template.Spec.Containers[0].Name, Ready: !isCrashing}
	readiness := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue}
	if isCrashing {
		container.State.Waiting = &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}
		readiness.Status = corev1.ConditionFalse
	} else {
		container.State.Running = &corev1.ContainerStateRunning{StartedAt: metav1.Now()}
	}
	for i := range *replicaSet.Spec.Replicas {
		err = errors.Join(err, t.applyObject(ctx, &corev1.Pod{
			APIVersion:  "v1",
			Kind:        "Pod",
			Name:        fmt.Sprint(replicaSet.Name, "-", i),
			Labels:      template.Labels,
			Annotations: template.Annotations,
			OwnerReferences: []metav1.OwnerReference{
				*metav1.NewControllerRef(replicaSet, replicaSet.GroupVersionKind()),
			},
			Spec: template.Spec,
			Status: corev1.PodStatus{
				Phase:             corev1.PodRunning,
				Conditions:        []corev1.PodCondition{readiness},
				ContainerStatuses: []corev1.ContainerStatus{container},
			},
		}))
	}
	return err
}

// scaleDown scales the matching ReplicaSets to zero, and deletes their pods.
func (t tenant) scaleDown(ctx context.Context, selector string) error {
	pods := testenv.Ref{Resource: "pods", Namespace: t.Name, Selector: selector}
	if existing, err := t.cluster.Get(ctx, pods); err != nil || len(existing) == 0 {
		return err
	}
	replicaSets := testenv.Ref{Resource: "replicasets", Namespace: t.Name, Selector: selector}
	return errors.Join(t.cluster.Patch(ctx, replicaSets, `{"spec": {"replicas": 0}}`), t.cluster.Delete(ctx, pods))
}

func (t tenant) applyObject(ctx context.Context, object runtime.Object) error {
	manifest, err := json.Marshal(object)
	if err != nil {
		return err
	}
	return t.cluster.Apply(ctx, t.Name, string(manifest))
}

// getObjects returns the objects that ref names in the tenant's namespace.
func getObjects[T any](ctx context.Context, t tenant, ref testenv.Ref) ([]T, error) {
	ref.Namespace = t.Name
	objects, err := t.cluster.Get(ctx, ref)
	typed := make([]T, len(objects))
	for i, object := range objects {
		err = errors.Join(err, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &typed[i]))
	}
	return typed, err
}
