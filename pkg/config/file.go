// Package config reads tiersecret.yaml, and resolves each tenant's settings from it, the flags and the defaults.
package config

import (
	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// File is tiersecret.yaml. A test checks that tiersecret.schema.json has the same keys.
type File struct {
	Settings `yaml:",inline"`
	// Groups are named lists of apps, to which a tier can be limited.
	Groups map[string][]string `yaml:"groups"`
	// Tenants and TenantDirectoryPattern together are the fleet.
	Tenants                []TenantEntry `yaml:"tenants"`
	TenantDirectoryPattern string        `yaml:"tenantFolders"`
	// Rollout is nil if the file has no such section.
	Rollout       *RolloutEntry  `yaml:"rollout"`
	Notifications []Notification `yaml:"notifications"`

	path string // empty if there is no file
}

// Settings can be given as flags, for one tenant, or for all. An unset field falls back to the next of these.
type Settings struct {
	Source           string        `yaml:"source"`
	Sources          []TierEntry   `yaml:"sources"`
	Role             string        `yaml:"role"`
	SubscriptionPlan string        `yaml:"plan"`
	Context          string        `yaml:"context"`
	Namespace        string        `yaml:"namespace"`
	Repo             string        `yaml:"repo"`
	Apps             []string      `yaml:"apps"`
	AppsDir          string        `yaml:"appsDir"`
	Immutable        *bool         `yaml:"immutable"`
	KeepRevisions    *int          `yaml:"keepRevisions"`
	Names            naming.Scheme `yaml:"names"`
	ArgoCD           ArgoCDEntry   `yaml:"argocd"`
	Git              Git           `yaml:"git"`
	FormatSettings   `yaml:",inline"`
	// AppOverrides holds the settings of single apps, by app name.
	AppOverrides map[string]AppOverride `yaml:"appOverrides"`
	// AppPath is a pattern whose matches are the apps. It is an alternative to AppsDir.
	AppPath           string                `yaml:"appPath"`
	ExcludeApps       []string              `yaml:"excludeApps"`
	Helm              appdir.Helm           `yaml:"helm"`
	WorkloadKinds     []naming.WorkloadKind `yaml:"workloadKinds"`
	SecretLabels      map[string]string     `yaml:"secretLabels"`
	SecretAnnotations map[string]string     `yaml:"secretAnnotations"`
	RuleSettings      `yaml:",inline"`
	UniqueKeys        []string `yaml:"uniqueKeys"`
	PublicKeys        []string `yaml:"publicKeys"`
}

// AppOverride holds the settings of one app. An unset field falls back to the tenant's setting.
type AppOverride struct {
	appdir.Override `yaml:",inline"`
	FormatSettings  `yaml:",inline"`
	RuleSettings    `yaml:",inline"`
	Immutable       *bool `yaml:"immutable"`
	// Files has the source of each mount path. A tenant's replaces the top level's as a whole.
	Files map[string]FileEntry `yaml:"files"`
}

// FileEntry is the source of a mounted file, alone or with options.
type FileEntry struct {
	URL                 string `yaml:"url"`
	document.Extraction `yaml:",inline"`
	// Rotates declares that earlier contents of the file may no longer work.
	Rotates bool `yaml:"rotates"`
}

// TenantEntry is a name alone, or a name with settings.
type TenantEntry struct {
	Name     string `yaml:"name"`
	Settings `yaml:",inline"`
}

// TierEntry is a source alone, or a source with options.
type TierEntry struct {
	URL      string `yaml:"url"`
	Group    string `yaml:"group"`
	Optional bool   `yaml:"optional"`
	Role     string `yaml:"role"`
	// Map makes the tier from chosen keys of the source, instead of reading it as a document.
	Map document.KeyMap `yaml:"map"`
	// Rotates declares that earlier values of the source may no longer work. It defaults to true if Map is set.
	Rotates *bool `yaml:"rotates"`
}

// ArgoCDEntry enables delivery through the plugin if it is present, unless Enabled is false.
type ArgoCDEntry struct {
	Enabled *bool `yaml:"enabled"`
	ArgoCD  `yaml:",inline"`
}

// ArgoCD locates the published hashes and the Applications.
type ArgoCD struct {
	Context   string `yaml:"context"`
	Namespace string `yaml:"namespace"`
	PublishAs string `yaml:"publishAs"`
}

// Git is the destination of sync's push. An empty field means the current branch's upstream.
type Git struct {
	Remote string `yaml:"remote"`
	Branch string `yaml:"branch"`
}
