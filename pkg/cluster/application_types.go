package cluster

// Application holds the fields of an Argo CD Application that are read.
type Application struct {
	Metadata struct {
		Name            string            `json:"name"`
		ResourceVersion string            `json:"resourceVersion"`
		Annotations     map[string]string `json:"annotations"`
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
		} `json:"sync"`
		Conditions []struct {
			Type    string `json:"type"`
			Message string `json:"message"`
		} `json:"conditions"`
		OperationState struct {
			Phase      string `json:"phase"`
			Message    string `json:"message"`
			FinishedAt string `json:"finishedAt"`
		} `json:"operationState"`
	} `json:"status"`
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
	return a.Operation != nil && a.Status.OperationState.Phase == "Running" && a.Status.OperationState.FinishedAt != ""
}
