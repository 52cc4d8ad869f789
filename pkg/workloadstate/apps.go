package workloadstate

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

// The phases in this file follow the status viewers of `kubectl rollout status`.

func convertDeployment(deployment *appsv1.Deployment) Object {
	object := newObject(KindDeployment, &deployment.ObjectMeta, &deployment.Spec.Template)
	object.Replicas = getReplicaCount(deployment.Spec.Replicas)
	status, deadlineExceeded := deployment.Status, false
	for _, condition := range status.Conditions {
		if condition.Type == appsv1.DeploymentProgressing && condition.Reason == "ProgressDeadlineExceeded" {
			deadlineExceeded = true
		}
		if condition.Type == appsv1.DeploymentReplicaFailure && condition.Status == corev1.ConditionTrue {
			object.FailureReason = sanitizeReason(condition.Reason)
		}
	}
	hasOldReplicas := status.UpdatedReplicas < status.Replicas
	switch {
	case status.ObservedGeneration < deployment.Generation:
		object.Phase = PhaseProgressing
	case deployment.Spec.Paused && hasOldReplicas:
		object.Phase = PhasePaused
	case deadlineExceeded:
		object.Phase = PhaseDegraded
	case hasOldReplicas,
		int(status.UpdatedReplicas) < object.Replicas,
		status.AvailableReplicas < status.UpdatedReplicas:
		object.Phase = PhaseProgressing
	}
	return object
}

func convertStatefulSet(set *appsv1.StatefulSet) Object {
	object := newObject(KindStatefulSet, &set.ObjectMeta, &set.Spec.Template)
	object.Replicas = getReplicaCount(set.Spec.Replicas)
	object.UpdatesOnDelete = set.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType
	if rollingUpdate := set.Spec.UpdateStrategy.RollingUpdate; rollingUpdate != nil && rollingUpdate.Partition != nil {
		object.Partition = int(*rollingUpdate.Partition)
	}
	isUpdated := object.UpdatesOnDelete || int(set.Status.UpdatedReplicas) >= object.Replicas-object.Partition
	isObserved := set.Status.ObservedGeneration >= set.Generation
	isAvailable := int(set.Status.AvailableReplicas) >= object.Replicas // unlike ReadyReplicas, after minReadySeconds
	object.AwaitsReadyPods = isObserved && set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement
	if !isObserved || !isAvailable || !isUpdated {
		object.Phase = PhaseProgressing
	}
	return object
}

func convertDaemonSet(set *appsv1.DaemonSet) Object {
	object := newObject(KindDaemonSet, &set.ObjectMeta, &set.Spec.Template)
	status := set.Status
	object.Replicas = int(status.DesiredNumberScheduled)
	object.UpdatesOnDelete = set.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType
	isUpdated := object.UpdatesOnDelete || status.UpdatedNumberScheduled >= status.DesiredNumberScheduled
	isAvailable := status.NumberAvailable >= status.DesiredNumberScheduled
	if status.ObservedGeneration < set.Generation || !isAvailable || !isUpdated {
		object.Phase = PhaseProgressing
	}
	return object
}
