package cluster

import (
	"slices"
	"strings"
	"time"
)

// Application holds the fields of an Argo CD Application that are read.
type Application struct {
	Metadata struct {
		Name              string            `json:"name"`
		ResourceVersion   string            `json:"resourceVersion"`
		Annotations       map[string]string `json:"annotations"`
		DeletionTimestamp time.Time         `json:"deletionTimestamp"`
		OwnerReferences   []struct {
			Kind string `json:"kind"`
			Name string `json:"name"`
		} `json:"ownerReferences"`
	} `json:"metadata"`
	Spec struct {
		Project     string              `json:"project"`
		Source      ApplicationSource   `json:"source"`
		Sources     []ApplicationSource `json:"sources"`
		Destination struct {
			Namespace string `json:"namespace"`
		} `json:"destination"`
		SyncPolicy struct {
			Automated *struct {
				Enabled  *bool `json:"enabled"`
				SelfHeal bool  `json:"selfHeal"`
			} `json:"automated"`
		} `json:"syncPolicy"`
	} `json:"spec"`
	// Operation is non-nil from the request of a sync until its last retry ends.
	Operation *struct{} `json:"operation"`
	Status    struct {
		Sync struct {
			Status string `json:"status"`
			ApplicationRevisions
		} `json:"sync"`
		// ReconciledAt is when Argo CD last compared the Application with its repository.
		ReconciledAt time.Time `json:"reconciledAt"`
		Resources    []struct {
			Status          string `json:"status"`
			RequiresPruning bool   `json:"requiresPruning"`
		} `json:"resources"`
		Conditions     []ApplicationCondition `json:"conditions"`
		OperationState OperationState         `json:"operationState"`
	} `json:"status"`
}

// ApplicationRevisions has the commit of a single source, or those of several sources.
type ApplicationRevisions struct {
	Revision  string   `json:"revision"`
	Revisions []string `json:"revisions"`
}

// ApplicationCondition is an error or a warning of an Application.
type ApplicationCondition struct {
	Type    string `json:"type"`
	Message string `json:"message"`
}

// OperationState describes an Application's running or last sync.
type OperationState struct {
	Phase      string    `json:"phase"`
	Message    string    `json:"message"`
	FinishedAt time.Time `json:"finishedAt"`
	Operation  struct {
		InitiatedBy struct {
			Username  string `json:"username"`
			Automated bool   `json:"automated"`
		} `json:"initiatedBy"`
	} `json:"operation"`
	SyncResult struct {
		ApplicationRevisions
		Resources []SyncedResource `json:"resources"`
	} `json:"syncResult"`
}

// SyncedResource is the result of applying one object in a sync.
type SyncedResource struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Status    string `json:"status"`
}

// ApplicationSource is one source of an Application.
type ApplicationSource struct {
	Path   string `json:"path"`
	Plugin struct {
		Name       string `json:"name"`
		Parameters []struct {
			Name   string   `json:"name"`
			String string   `json:"string"`
			Array  []string `json:"array"`
		} `json:"parameters"`
	} `json:"plugin"`
}

// IsAutomated reports whether Argo CD syncs the Application without a manual request.
func (a Application) IsAutomated() bool {
	automated := a.Spec.SyncPolicy.Automated
	return automated != nil && (automated.Enabled == nil || *automated.Enabled)
}

// IsRefreshing reports whether a requested refresh has not completed.
func (a Application) IsRefreshing() bool { return a.Metadata.Annotations[RefreshAnnotation] != "" }

// IsAwaitingRetry reports whether the running sync has failed and is waiting for its next attempt.
func (a Application) IsAwaitingRetry() bool {
	return a.IsSyncing() && !a.Status.OperationState.FinishedAt.IsZero()
}

// IsSyncing reports whether a sync has started, and has neither ended nor been terminated.
func (a Application) IsSyncing() bool {
	return a.Operation != nil && a.Status.OperationState.Phase == "Running"
}

// IsAwaitingResource reports whether the running sync is waiting for a hook or for the health of an object, which can
// take for ever.
func (a Application) IsAwaitingResource() bool {
	return a.IsSyncing() && strings.HasPrefix(a.Status.OperationState.Message, "waiting for ")
}

// IsAwaitingWindow reports whether a sync window has suspended the running sync.
func (a Application) IsAwaitingWindow() bool {
	return a.IsSyncing() && strings.HasPrefix(a.Status.OperationState.Message, "Sync operation blocked by sync window")
}

// FindCondition returns the first condition that has one of the types.
func (a Application) FindCondition(types ...string) (_ ApplicationCondition, found bool) {
	for _, condition := range a.Status.Conditions {
		if slices.Contains(types, condition.Type) {
			return condition, true
		}
	}
	return ApplicationCondition{}, false
}

// GetApplicationSet returns the name of the ApplicationSet that owns the Application, or "".
func (a Application) GetApplicationSet() string {
	for _, owner := range a.Metadata.OwnerReferences {
		if owner.Kind == "ApplicationSet" {
			return owner.Name
		}
	}
	return ""
}
