// Package naming defines the names that link an app to its Secret and to its pod template.
// All of them are stored in users' clusters and repositories, so a change here is a change of format.
package naming

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

// hashDigits is the length of the hash prefix at the end of an immutable Secret's name.
const hashDigits = 10

// The placeholders of Scheme.Secret.
const (
	tenantPlaceholder = "{tenant}"
	appPlaceholder    = "{app}"
)

// PublishedNamespace contains the published ConfigMaps, in Argo CD's cluster.
const PublishedNamespace = "tiersecret"

// Scheme is the configurable part of the names.
type Scheme struct {
	// Secret is a pattern with {app} and, optionally, {tenant}.
	Secret string `json:"secret" yaml:"secret"`
	// Key is the Secret's data key.
	Key string `json:"key" yaml:"key"`
	// Env is the container's variable.
	Env string `json:"env" yaml:"env"`
	// Annotation carries the hash on the pod template.
	Annotation string `json:"annotation" yaml:"annotation"`
}

// NewDefaultScheme returns the names used where the config sets none.
func NewDefaultScheme() Scheme {
	return Scheme{
		Secret:     "{tenant}-{app}-info",
		Key:        "SPRING_APPLICATION_JSON",
		Env:        "SPRING_APPLICATION_JSON",
		Annotation: "saas/tier-secret-hash",
	}
}

// FormatFixedName returns the name of an app's Secret when Secrets are changed in place.
func (s Scheme) FormatFixedName(tenant, app string) string {
	return string(s.appendFixedName(make([]byte, 0, validation.DNS1123SubdomainMaxLength), tenant, app))
}

// appendFixedName does not allocate if name has the capacity. A run calls it for each retained Secret.
func (s Scheme) appendFixedName(name []byte, tenant, app string) []byte {
	for pattern := s.Secret; pattern != ""; {
		switch {
		case strings.HasPrefix(pattern, tenantPlaceholder):
			name = append(name, tenant...)
			pattern = pattern[len(tenantPlaceholder):]
		case strings.HasPrefix(pattern, appPlaceholder):
			name = append(name, app...)
			pattern = pattern[len(appPlaceholder):]
		default:
			name = append(name, pattern[0])
			pattern = pattern[1:]
		}
	}
	return name
}

// ShortenHash returns the prefix of a hash that the name of an immutable Secret ends with. A shorter text is returned
// whole.
func ShortenHash(hash string) string { return hash[:min(len(hash), hashDigits)] }

// IsSameHash reports whether two hashes, either of which may be abbreviated, are those of one value.
// The empty hash, of an app with no config, equals only itself.
func IsSameHash(a, b string) bool {
	length := min(len(a), len(b))
	return a == b || length > 0 && a[:length] == b[:length]
}

// IsShortHash reports whether text can be the result of ShortenHash for a hash.
func IsShortHash(text string) bool {
	return len(text) == hashDigits && strings.Trim(text, "0123456789abcdef") == ""
}

// FormatImmutableName returns the name of the immutable Secret that holds an app's value with this hash.
func (s Scheme) FormatImmutableName(tenant, app, hash string) string {
	return s.FormatFixedName(tenant, app) + "-" + ShortenHash(hash)
}

// HasHashSuffix reports whether name ends as the name of an immutable Secret with this hash does.
func HasHashSuffix(name, hash string) bool {
	return len(hash) >= hashDigits && strings.HasSuffix(name, "-"+ShortenHash(hash))
}

// ParseHashSuffix returns the abbreviated hash that ends the name of an immutable Secret.
func ParseHashSuffix(name string) (hash string, hasSuffix bool) {
	hash = name[strings.LastIndex(name, "-")+1:]
	return hash, IsShortHash(hash)
}

// Owns reports whether name is the app's fixed name or one of its immutable names.
func (s Scheme) Owns(tenant, app, name string) bool {
	fixedName := s.appendFixedName(make([]byte, 0, validation.DNS1123SubdomainMaxLength), tenant, app)
	if len(name) < len(fixedName) || name[:len(fixedName)] != string(fixedName) {
		return false
	}
	suffix := name[len(fixedName):]
	return suffix == "" || suffix[0] == '-' && IsShortHash(suffix[1:])
}

// Validate rejects names that Kubernetes would reject.
func (s Scheme) Validate() error {
	if !strings.Contains(s.Secret, appPlaceholder) {
		return usererror.New("names.secret %q would give every app the same Secret", s.Secret).Hint("put {app} in it")
	}
	for _, name := range []struct {
		field, text string
		violations  []string
	}{
		{"secret", s.Secret, validation.IsDNS1123Subdomain(s.FormatFixedName("t", "a"))},
		{"key", s.Key, validation.IsConfigMapKey(s.Key)},
		{"env", s.Env, validation.IsEnvVarName(s.Env)},
		{"annotation", s.Annotation, content.IsLabelKey(s.Annotation)},
	} {
		if len(name.violations) > 0 {
			return usererror.New("names.%s %q is not a name that Kubernetes accepts", name.field, name.text).
				Hint("%s", name.violations[0])
		}
	}
	return nil
}

// ValidateName rejects a tenant's or an app's name that cannot be both a label and part of a Secret's name.
func ValidateName(kind, name string) error {
	if len(name) > content.LabelValueMaxLength || len(validation.IsDNS1123Subdomain(name)) > 0 {
		return usererror.New("%q cannot be the name of %s", name, kind).
			Hint("use at most %d lower-case letters, digits, dashes and dots, with a letter or digit at each end", content.LabelValueMaxLength)
	}
	return nil
}
