package config

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

func expandValues(values map[string]string, expand func(string) string) map[string]string {
	expanded := maps.Clone(values)
	for key, value := range values {
		expanded[key] = expand(value)
	}
	return expanded
}

func (t Tenant) validateSecretMetadata() error {
	for _, key := range slices.Sorted(maps.Keys(t.SecretLabels)) {
		if err := validateMetadataKey("secretLabels", key); err != nil {
			return err
		}
		if violations := content.IsLabelValue(t.SecretLabels[key]); len(violations) > 0 {
			return usererror.New("secretLabels.%s is not a valid label value", key).Hint("%s", violations[0])
		}
	}
	for _, key := range slices.Sorted(maps.Keys(t.SecretAnnotations)) {
		if err := validateMetadataKey("secretAnnotations", key); err != nil {
			return err
		}
	}
	return nil
}

// validateMetadataKey rejects an invalid key, one that tiersecret sets, and one with which Argo CD would claim and
// prune the Secret.
func validateMetadataKey(setting, key string) error {
	if violations := content.IsLabelKey(key); len(violations) > 0 {
		return usererror.New("%s key %q is not a valid name", setting, key).Hint("%s", violations[0])
	}
	prefix, _, _ := strings.Cut(key, "/")
	if prefix == "tiersecret" || prefix == "argocd.argoproj.io" ||
		slices.Contains(
			[]string{
				"app.kubernetes.io/managed-by",
				"app.kubernetes.io/instance",
				"kubectl.kubernetes.io/last-applied-configuration",
			},
			key,
		) {
		return usererror.New("%s key %q is reserved for tiersecret, kubectl or Argo CD", setting, key).Hint("remove it")
	}
	return nil
}
