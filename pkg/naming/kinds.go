package naming

import "strings"

// WorkloadKind is a kind of object that has a pod template.
type WorkloadKind struct {
	// Group is the API group, or empty for the core group.
	Group string `json:"group" yaml:"group"`
	Kind  string `json:"kind"  yaml:"kind"`
	// PodTemplatePath is the dot-separated path of the pod template, such as spec.template.
	PodTemplatePath string `json:"podTemplatePath" yaml:"podTemplatePath"`
}

// SplitPodTemplatePath returns the field names of PodTemplatePath.
func (k WorkloadKind) SplitPodTemplatePath() []string { return strings.Split(k.PodTemplatePath, ".") }

// ListBuiltinWorkloadKinds returns the kinds that need no workloadKinds entry.
func ListBuiltinWorkloadKinds() []WorkloadKind {
	const template = "spec.template"
	return []WorkloadKind{
		{"apps", "Deployment", template},
		{"apps", "StatefulSet", template},
		{"apps", "DaemonSet", template},
		{"extensions", "Deployment", template},
		{"extensions", "DaemonSet", template},
		{"batch", "Job", template},
		{"batch", "CronJob", "spec.jobTemplate.spec.template"},
		{"argoproj.io", "Rollout", template},
		{"serving.knative.dev", "Service", template},
		{"serving.knative.dev", "Configuration", template},
		{"keda.sh", "ScaledJob", "spec.jobTargetRef.template"},
		{"apps.kruise.io", "CloneSet", template},
		{"apps.kruise.io", "StatefulSet", template},
		{"apps.kruise.io", "DaemonSet", template},
		{"apps.openshift.io", "DeploymentConfig", template},
	}
}
