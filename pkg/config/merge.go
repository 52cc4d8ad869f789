package config

import (
	"cmp"
	"maps"
)

// mergeDefaults returns s with each unset field taken from lower.
func (s Settings) mergeDefaults(lower Settings) Settings {
	if s.Source == "" && s.Sources == nil {
		s.Source, s.Sources = lower.Source, lower.Sources
	}
	if s.AppsDir == "" && s.AppPath == "" {
		s.AppsDir, s.AppPath = lower.AppsDir, lower.AppPath
	}
	s.Apps, s.ExcludeApps = selectList(s.Apps, lower.Apps), selectList(s.ExcludeApps, lower.ExcludeApps)
	s.WorkloadKinds = selectList(s.WorkloadKinds, lower.WorkloadKinds)
	s.Helm.ValuesFiles = selectList(s.Helm.ValuesFiles, lower.Helm.ValuesFiles)
	s.SecretLabels = mergeMaps(s.SecretLabels, lower.SecretLabels)
	s.SecretAnnotations = mergeMaps(s.SecretAnnotations, lower.SecretAnnotations)
	for field, fallback := range map[*string]string{
		&s.Role: lower.Role, &s.SubscriptionPlan: lower.SubscriptionPlan, &s.Context: lower.Context, &s.Namespace: lower.Namespace,
		&s.Repo: lower.Repo, &s.Git.Remote: lower.Git.Remote, &s.Git.Branch: lower.Git.Branch,
		&s.Names.Secret: lower.Names.Secret, &s.Names.Key: lower.Names.Key, &s.Names.Env: lower.Names.Env,
		&s.Names.Annotation: lower.Names.Annotation, &s.ArgoCD.Context: lower.ArgoCD.Context,
		&s.ArgoCD.Namespace: lower.ArgoCD.Namespace, &s.ArgoCD.PublishAs: lower.ArgoCD.PublishAs,
		&s.Helm.Chart: lower.Helm.Chart, &s.Helm.SecretNameKey: lower.Helm.SecretNameKey, &s.Helm.AnnotationsKey: lower.Helm.AnnotationsKey,
	} {
		*field = cmp.Or(*field, fallback)
	}
	s.FormatSettings = s.FormatSettings.mergeDefaults(lower.FormatSettings)
	s.RuleSettings = s.inheritRules(lower.RuleSettings)
	s.UniqueKeys = selectList(s.UniqueKeys, lower.UniqueKeys)
	s.PublicKeys = selectList(s.PublicKeys, lower.PublicKeys)
	s.KeepRevisions = cmp.Or(s.KeepRevisions, lower.KeepRevisions)
	s.Immutable = cmp.Or(s.Immutable, lower.Immutable)
	s.ArgoCD.Enabled = cmp.Or(s.ArgoCD.Enabled, lower.ArgoCD.Enabled)
	s.AppOverrides = mergeAppOverrides(s.AppOverrides, lower.AppOverrides)
	return s
}

// mergeAppOverrides fills each unset field of higher from the same app's entry in lower. It modifies neither map.
func mergeAppOverrides(higher, lower map[string]AppOverride) map[string]AppOverride {
	merged := mergeMaps(higher, lower)
	for app, override := range higher {
		override.Path = cmp.Or(override.Path, lower[app].Path)
		override.Workload = cmp.Or(override.Workload, lower[app].Workload)
		override.Container = cmp.Or(override.Container, lower[app].Container)
		override.Immutable = cmp.Or(override.Immutable, lower[app].Immutable)
		override.FormatSettings = override.mergeDefaults(lower[app].FormatSettings)
		override.RuleSettings = override.inheritRules(lower[app].RuleSettings)
		if override.Files == nil {
			override.Files = lower[app].Files
		}
		merged[app] = override
	}
	return merged
}

// mergeMaps returns the union of both maps, in which higher takes precedence. It modifies neither.
func mergeMaps[V any](higher, lower map[string]V) map[string]V {
	if len(higher) == 0 {
		return lower
	}
	merged := maps.Clone(higher)
	for key, value := range lower {
		if _, isSet := higher[key]; !isSet {
			merged[key] = value
		}
	}
	return merged
}

// selectList returns higher unless it is unset. An empty list is set.
func selectList[T any](higher, lower []T) []T {
	if higher == nil {
		return lower
	}
	return higher
}
