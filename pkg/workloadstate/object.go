// Package workloadstate converts workloads and Pods to Object, which keeps only Secret references, template annotations
// and rollout status. It performs no I/O, and keeps no literal environment value, which could be secret.
package workloadstate

import (
	"strings"
	"time"
)

// The kinds that are listed without discovery.
const (
	KindPod                = "Pod"
	KindDeployment         = "Deployment"
	KindStatefulSet        = "StatefulSet"
	KindDaemonSet          = "DaemonSet"
	KindJob                = "Job"
	KindCronJob            = "CronJob"
	KindRollout            = "Rollout"
	KindReplicaSet         = "ReplicaSet"
	KindControllerRevision = "ControllerRevision"
)

// ListWorkloadKinds returns those of the kinds above whose pod template carries a hash.
func ListWorkloadKinds() []string {
	return []string{KindDeployment, KindRollout, KindStatefulSet, KindDaemonSet, KindCronJob}
}

// Ref identifies an object in the tenant's namespace.
// Kind is one of the constants above, or else is qualified by its API group, as in "CloneSet.apps.kruise.io".
type Ref struct{ Kind, Name string }

// String returns the form that kubectl accepts.
func (r Ref) String() string { return strings.ToLower(r.Kind) + "/" + r.Name }

// Phase is the progress that a workload's controller reports for the current template.
type Phase string

// PhaseComplete is also the phase of a kind whose controller reports no progress.
const (
	PhaseComplete    Phase = "complete"
	PhaseProgressing Phase = "progressing"
	PhasePaused      Phase = "paused"
	// PhaseTimedPause is a pause that ends by itself.
	PhaseTimedPause Phase = "timed-pause"
	// PhaseInconclusive is a pause after an analysis that neither passed nor failed.
	PhaseInconclusive Phase = "inconclusive"
	PhaseAborted      Phase = "aborted"
	PhaseDegraded     Phase = "degraded"
)

// Object is a Pod, or an object with a pod template.
type Object struct {
	Ref
	Template
	// Application is the Argo CD Application that tracks the object, or "".
	Application string
	// Owner is the object's controller. For a Pod it is the workload, not the ReplicaSet in between.
	Owner Ref
	// Inactive marks a Pod that has finished.
	Inactive bool

	Generation int64
	// Replicas is the number of Pods that must be ready.
	Replicas int
	Phase    Phase
	// FailureReason is the controller's reason code for not progressing, such as "FailedCreate", or "".
	FailureReason string
	// UpdatesOnDelete means that the controller replaces a Pod only after someone deletes it.
	UpdatesOnDelete bool
	// AwaitsReadyPods means that the controller replaces no Pod while one is unready, even an outdated one.
	AwaitsReadyPods bool
	// Partition is the number of Pods that the update strategy leaves on the previous template.
	Partition int
	// RetainsOldPods means that Pods of a previous template can remain, without traffic, after a complete rollout.
	RetainsOldPods bool
	// OptedOut means that the annotation tiersecret/inject is "false".
	OptedOut bool
	// ReloaderAnnotation is the annotation that makes Stakater Reloader restart the workload when a Secret changes, or
	// "".
	ReloaderAnnotation string
	// WorkloadRef is a Rollout's workloadRef, and ObservedWorkloadGeneration the generation of it that the controller
	// has processed.
	WorkloadRef                Ref
	ObservedWorkloadGeneration int64

	// The remaining fields are set only for a Pod.
	Ready bool
	// ReadinessChanged is when Ready last changed.
	ReadinessChanged time.Time
	Terminating      bool
	Unschedulable    bool
	Containers       []Container
}

// Template holds the annotations and Secret references of a Pod or a pod template.
type Template struct {
	Annotations map[string]string
	// Secrets are the names in all fields of the pod spec that reference a Secret.
	Secrets   []string
	Variables []Variable
	// Images are those of all containers, sorted and distinct.
	Images []string
}

// Variable is an environment variable with a secretKeyRef.
type Variable struct{ Container, Name, Secret string }

// Container is the state of one container of a Pod.
type Container struct {
	Name string
	// Started is zero unless the container is running.
	Started                  time.Time
	Ready, HasReadinessProbe bool
	RestartCount             int
	// CrashLooping means that the container has crashed repeatedly, and is not running.
	CrashLooping bool
	// LastCrash is zero unless the container is running again after repeated crashes.
	LastCrash time.Time
	// StartFailure is non-empty if the kubelet cannot start the container.
	StartFailure StartFailure
	// Cause describes the last crash or the start failure. It contains no free text from the kubelet, which can quote a
	// value.
	Cause string
	// MissingSecret is the Secret that the kubelet did not find when it last tried to start the container, or "".
	MissingSecret string
}

// StartFailure classifies why a container cannot start.
type StartFailure string

// A transient failure, such as a failed image pull, can end without any change to the workload or its Secrets.
const (
	StartFailureTransient StartFailure = "transient"
	StartFailureTerminal  StartFailure = "terminal"
)
