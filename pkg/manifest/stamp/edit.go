// Package stamp delivers hashes through Git. It plans the file edits that inject a tenant's
// apps, verifies them by building the affected sources, and writes all of them or none.
package stamp

import (
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// Action is the effect of an edit on an app's injection. The values are part of the JSON output.
type Action string

// The actions of an Edit.
const (
	ActionNone   Action = "unchanged"
	ActionUpdate Action = "update"
	ActionInject Action = "wire"
	ActionRemove Action = "unwire"
)

// NoWorkloadNote is the Note of an app that has config and no workload.
const NoWorkloadNote = "nothing to inject: its manifests contain no workload"

// Edit is the plan for one app.
type Edit struct {
	App    string
	Action Action
	// Files are the files that change. Apps that edit the same file have the same Before and After for it.
	Files []File
	// KeepsBuild reports that Files change without a change of the built manifests, so that nothing rolls out.
	KeepsBuild bool
	// Note names the workloads that are not injected although the app has config.
	Note string
	// Targets are the workloads that receive the variable. They are known only if the edit is in place, or was built.
	Targets []workload.Target
	// Observed is the state of the app's files before the edit.
	Observed Observation
}

// File is the plan for one file.
type File struct {
	// Path is absolute and has no symlinks, so it is the path that Git tracks.
	Path string
	// Before is nil for a file to create, and After is nil for a file to delete.
	// Both can contain secret values; only Lines may be displayed.
	Before, After []byte `json:"-"`
	// Lines are the app's changes in the file.
	Lines []Line
}

// Line is a removed or added line. If the injection shares a line with other text, Text has only the injection.
type Line struct {
	Number int    `json:"number"`
	Added  bool   `json:"added"`
	Text   string `json:"text"`
}

// Observation is what an app's files contain, as far as that is known without a build.
type Observation struct {
	// Injection is the current Secret name and hash. It is zero unless the Secret is one of the app's own.
	Injection naming.Injection
	// JobSecrets are the app's own Secrets that its Jobs refer to, in no order.
	JobSecrets []string
	// Path is the file or directory that contains the injection, or would.
	Path string
	// Workloads are the names of all workloads in the app's files, after Kustomize's name prefix and suffix.
	Workloads []string
	// HasWorkload reports whether the app has a workload, or may have one that only a build would show.
	HasWorkload bool
	// HasOnlyJobs reports that the app has workloads, and that all of them are Jobs, which may be gone from the
	// cluster.
	HasOnlyJobs bool
	// IsOptedOut reports that all of the app's workloads opt out, and that none references its Secret.
	IsOptedOut bool
}
