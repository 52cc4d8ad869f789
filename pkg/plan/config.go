package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// listRecordedConfigs returns the state's configuration or, before migration, each one that the Secrets record.
func listRecordedConfigs(in Input) []state.Config {
	if in.Snapshot.State.IsValid {
		return []state.Config{in.Snapshot.State.Config}
	}
	var configs []state.Config
	for _, stored := range in.getSecrets().ListFormat1Configs() {
		if stored.Format == 1 {
			configs = append(configs, state.ConvertFormat1Config(stored))
		}
	}
	return configs
}

// getComparableConfig returns the part of the run's configuration that can be compared with recorded.
func getComparableConfig(in Input, recorded state.Config) state.Config {
	config := in.Resolution.Config
	if in.Operation.Kind == operation.Offboard {
		config = recorded // it reads no source and creates no Secret
		config.ArgoCD = in.Resolution.Config.ArgoCD
	}
	if !in.Snapshot.State.IsValid {
		config = config.ReduceToFormat1()
		config.Immutable = config.Immutable && recorded.Immutable // the default changed with format 2
	}
	return config
}

func hasConfigChanged(in Input) bool {
	recorded := listRecordedConfigs(in)
	isEqual := func(config state.Config) bool { return getComparableConfig(in, config).Equal(config) }
	return len(recorded) > 0 && !slices.ContainsFunc(recorded, isEqual)
}

func hasSchemeChanged(in Input, draft Draft) bool {
	recorded := listRecordedConfigs(in)
	hasNames := func(config state.Config) bool { return config.Names == in.Snapshot.Tenant.Names }
	return len(recorded) > 0 && draft.ConfigConflict == nil && !slices.ContainsFunc(recorded, hasNames)
}

// validateConfig rejects a run whose configuration would undo the recorded one.
func validateConfig(in Input) error {
	// A run that renews only the rotating keys does not have the values that new names would need.
	isRotationOnly := in.Operation.Kind.FollowsSources() && !in.Resolution.DeliversEdits
	if in.Operation.Lifts(operation.GuardConfig) && !isRotationOnly {
		return validateDroppedPublication(in)
	}
	namespace := findOriginalNamespace(in)
	if namespace != "" && in.Operation.Kind != operation.Restore && in.Operation.Kind != operation.Offboard {
		return usererror.New("the Secrets of %s in namespace %s are a copy of those in namespace %s",
			in.Snapshot.Tenant.Name, in.Snapshot.Tenant.Namespace, namespace).
			Hint("check -n; if the tenant has moved, run `%s` first", in.formatCommand("restore"))
	}
	difference := compareConfig(in)
	if len(difference.Missing) > 0 {
		return newConfigConflictError(in, difference.Missing)
	}
	if in.Operation.IsPreview() {
		return nil
	}
	return validateConfigFileCurrent(in, difference)
}

// findOriginalNamespace returns the namespace that the tenant's Secrets were written in, if that is another one.
func findOriginalNamespace(in Input) string {
	namespace := in.getSecrets().GetNewestBasis().Namespace
	if in.Snapshot.State.IsValid {
		namespace = in.Snapshot.State.Namespace
	}
	if namespace == in.Snapshot.Tenant.Namespace {
		return ""
	}
	return namespace
}

// compareConfig returns how the run's configuration differs from the recorded one. Missing has every difference
// that needs --reconfigure; the others are accepted from a config file that is known to be current.
func compareConfig(in Input) state.ConfigDifference {
	var combined state.ConfigDifference
	var missing []string
	for _, recorded := range listRecordedConfigs(in) {
		difference := getComparableConfig(in, recorded).Compare(recorded)
		missing = append(missing, difference.Missing...)
		if in.Snapshot.State.IsValid || hasConfigChanged(in) {
			combined = difference
		}
	}
	combined.Missing = nil
	for _, setting := range append(missing, listImplicitChanges(in, combined.AddedSources)...) {
		if !slices.Contains(combined.Missing, setting) {
			combined.Missing = append(combined.Missing, setting)
		}
	}
	return combined
}

// listImplicitChanges describes the recorded settings that the run would replace by accident rather than by an edit.
func listImplicitChanges(in Input, addedSources []source.Identity) []string {
	tenant, recorded, secrets := in.Snapshot.Tenant, in.Snapshot.State, in.getSecrets()
	if in.Operation.Kind == operation.Offboard {
		return nil
	}
	var missing []string
	if tenant.TiersFromFlags && slices.Contains(addedSources, source.Identity{URL: source.LocalURL}) {
		missing = append(missing, "fewer file sources than --source names")
	}
	if recorded.IsValid && !recorded.Config.Immutable && in.Resolution.Config.Immutable && tenant.ImmutableIsDefault {
		missing = append(missing, "immutable: false")
	}
	if recorded.IsValid {
		return missing
	}
	format1Configs := secrets.ListFormat1Configs()
	for _, stored := range format1Configs {
		if stored.Format != 1 {
			missing = append(
				missing,
				fmt.Sprintf("a record in format %d, which this release does not read", stored.Format),
			)
		}
	}
	isUnmatched := len(format1Configs) == 0 && !secrets.IsEmpty() &&
		len(in.Resolution.Baseline.Revisions[0].Sources) == 0
	for _, app := range secrets.ListApps() {
		if count := len(secrets.GetCurrent(app).Versions); isUnmatched && count > len(in.Resolution.Config.Tiers) {
			missing = append(missing, fmt.Sprintf("%d sources, according to its Secrets", count))
		}
	}
	return missing
}

// validateConfigFileCurrent accepts an edited setting only from a config file, and not from an outdated checkout of it.
func validateConfigFileCurrent(in Input, difference state.ConfigDifference) error {
	tenant := in.Snapshot.Tenant
	isFromFile := tenant.ConfigPath != "" && !tenant.TiersFromFlags
	switch {
	case len(difference.Edited) == 0 && (!isFromFile || len(difference.AddedSources) == 0):
		return nil
	case !isFromFile:
		return newConfigConflictError(in, difference.Edited)
	}
	settings := slices.Clone(difference.Edited)
	for _, identity := range difference.AddedSources {
		settings = append(settings, "no "+strings.TrimPrefix(identity.String(), "a "))
	}
	switch checkout := in.Snapshot.GetConfigCheckout(); {
	case checkout.Root == "" && difference.RemovesPin:
		return newConfigConflictError(in, difference.Edited)
	case checkout.IsBehind:
		return usererror.New("%s is configured with %s, and %s would change that from a checkout that is behind its remote branch",
			tenant.Name, strings.Join(settings, " and "), tenant.ConfigPath).
			Hint("run `git pull` in %s, then run the command again", checkout.Root)
	case checkout.Err != nil:
		return usererror.New("%s changes the recorded configuration of %s, and cannot be verified to be current: %w",
			tenant.ConfigPath, tenant.Name, checkout.Err).
			Hint("give this checkout access to its remote; if the file is known to be current, pass --reconfigure")
	default:
		return nil
	}
}

// findDroppedPublication names a published ConfigMap that the tenant records and that the run does not use.
func findDroppedPublication(in Input) string {
	for _, recorded := range listRecordedConfigs(in) {
		if name := recorded.ArgoCD.PublishAs; name != "" && name != in.Resolution.Config.ArgoCD.PublishAs {
			return name
		}
	}
	return ""
}

func validateDroppedPublication(in Input) error {
	if kind := in.Operation.Kind; findDroppedPublication(in) == "" || kind.WritesSecrets() || !kind.Prunes() {
		return nil
	}
	return usererror.New("the published entries of %s keep Secrets in use, and this run would not read them", in.Snapshot.Tenant.Name).
		Hint("pass --argocd; to stop using the plugin, first run apply or sync with --reconfigure")
}

func newConfigConflictError(in Input, recordedSettings []string) error {
	hint := "to change the recorded configuration, pass --reconfigure"
	if in.Resolution.IsFrozen {
		hint = "the tenant is frozen, so --reconfigure must wait for the end of the freeze"
	}
	return usererror.New("this run's configuration does not match the recorded one: %s is configured with %s",
		in.Snapshot.Tenant.Name, strings.Join(recordedSettings, " and ")).
		Hint("run with the pipeline's config file, AWS profile and --role; %s", hint)
}
