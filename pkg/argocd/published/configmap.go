// Package published defines the ConfigMap through which apply passes Secret names and hashes to the Argo CD plugin.
// It is all that the plugin reads, so Argo CD needs no AWS credentials and sees no value.
package published

import (
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
)

const (
	formatKey  = "format"
	contentKey = "published.json"

	// A ConfigMap has format 2 only while an entry has a projection. A plugin that reads only format 1 then fails,
	// instead of injecting that entry as a variable.
	format1, format2 = "1", "2"
)

// ConfigMap is the content of a tenant's published ConfigMap.
type ConfigMap struct {
	Tenant    string `json:"tenant"`
	Namespace string `json:"namespace"`
	// NamespaceUID distinguishes tenants with the same name in different clusters.
	NamespaceUID string           `json:"namespaceUID"`
	Names        naming.Scheme    `json:"names"`
	Apps         map[string]Entry `json:"apps"`

	name   string
	stored *corev1.ConfigMap // nil if it does not exist
}

// Entry is one app's injection, which is zero for an app with no config.
type Entry struct {
	naming.Injection
	Projection naming.Projection `json:"projection,omitzero"`
	JobPins    naming.JobPins    `json:"jobs,omitempty"`
	// Pending stays set until Argo CD has rendered the entry for each of the app's Applications, and may sync them.
	Pending bool `json:"pending,omitempty"`
}

// Exists reports whether the ConfigMap exists in the cluster.
func (c ConfigMap) Exists() bool { return c.stored != nil }

// ListApps returns the apps that have an entry, sorted.
func (c ConfigMap) ListApps() []string { return slices.Sorted(maps.Keys(c.Apps)) }

// Clone returns a copy whose entries can be modified.
func (c ConfigMap) Clone() ConfigMap {
	apps := make(map[string]Entry, len(c.Apps))
	maps.Copy(apps, c.Apps)
	c.Apps = apps
	return c
}

// GetStored returns the object that the ConfigMap was decoded from, or nil.
func (c ConfigMap) GetStored() *corev1.ConfigMap { return c.stored }

// Decode converts the named object, which is nil if it does not exist.
func Decode(name string, stored *corev1.ConfigMap) (ConfigMap, error) {
	decoded := ConfigMap{name: name, stored: stored}
	switch {
	case stored == nil:
		return decoded, nil
	case stored.Labels[secret.ManagedByLabel] != secret.Manager:
		return ConfigMap{}, usererror.New("ConfigMap %s/%s is not managed by tiersecret", naming.PublishedNamespace, name).
			Hint("remove it, or publish under another name with --publish-as")
	case stored.Data[formatKey] != format1 && stored.Data[formatKey] != format2:
		return ConfigMap{}, usererror.New("ConfigMap %s/%s has format %q, and this tiersecret reads formats %s and %s", naming.PublishedNamespace, name, stored.Data[formatKey], format1, format2).
			Hint("upgrade tiersecret here to the release that the pipeline runs")
	case json.Unmarshal([]byte(stored.Data[contentKey]), &decoded) != nil || !decoded.isValid():
		return ConfigMap{}, usererror.New("ConfigMap %s/%s is corrupt", naming.PublishedNamespace, name).
			Hint("delete it, and publish again with `apply --argocd`")
	default:
		return decoded, nil
	}
}

func (c ConfigMap) isValid() bool {
	for _, entry := range c.Apps {
		if (entry.Secret == "") != (entry.Hash == "") || entry.Projection.Validate() != nil {
			return false
		}
	}
	return c.Tenant != "" && c.Names.Validate() == nil
}

func (c ConfigMap) encode() (*corev1.ConfigMap, error) {
	content, err := json.MarshalIndent(c, "", "  ")
	if err != nil {
		return nil, err
	}
	object := &corev1.ConfigMap{Namespace: naming.PublishedNamespace, Name: c.name}
	if c.stored != nil {
		object = c.stored.DeepCopy()
	}
	metav1.SetMetaDataLabel(&object.ObjectMeta, secret.ManagedByLabel, secret.Manager)
	metav1.SetMetaDataLabel(&object.ObjectMeta, secret.TenantLabel, c.Tenant)
	object.Data = map[string]string{formatKey: format1, contentKey: string(content) + "\n"}
	for _, entry := range c.Apps {
		if !entry.Projection.IsZero() {
			object.Data[formatKey] = format2
		}
	}
	return object, nil
}

// ValidateSize returns an error if the data exceeds the API server's limit.
func (c ConfigMap) ValidateSize() error {
	object, err := c.encode()
	if err != nil {
		return err
	}
	size := len(object.Data[formatKey]) + len(object.Data[contentKey])
	if size > corev1.MaxSecretSize { // also the limit of a ConfigMap
		return usererror.New("ConfigMap %s/%s would have %d bytes for %d apps, and the limit is %d", naming.PublishedNamespace, c.name, size, len(c.Apps), corev1.MaxSecretSize).
			Hint("remove the entries of former apps with prune, or split the tenant")
	}
	return nil
}

// GetInjectionSpec returns the app's injection for an Application that deploys to destinationNamespace.
// It returns an error if there is no entry, so that Argo CD never deploys the app without its injection.
func (c ConfigMap) GetInjectionSpec(app, destinationNamespace string) (naming.InjectionSpec, error) {
	entry, found := c.Apps[app]
	switch {
	case !c.Exists():
		return naming.InjectionSpec{}, usererror.New("nothing is published for tenant %q: there is no ConfigMap %s/%s", c.name, naming.PublishedNamespace, c.name).
			Hint("run `kubectl tiersecret apply %s --argocd`, or set the plugin parameter tenant", c.name)
	case c.Namespace != destinationNamespace:
		return naming.InjectionSpec{}, usererror.New("tenant %q lives in namespace %q, but this Application deploys to %q", c.name, c.Namespace, destinationNamespace).
			Hint("correct the Application's destination namespace, or its plugin parameter tenant")
	case !found:
		return naming.InjectionSpec{}, usererror.New("nothing is published for app %q of tenant %q", app, c.name).
			Hint("run `kubectl tiersecret apply %s --argocd` with this app among its apps, or set the plugin parameter app", c.Tenant)
	default:
		return naming.InjectionSpec{
			Scheme:     c.Names,
			Tenant:     c.Tenant,
			Namespace:  c.Namespace,
			App:        app,
			Secret:     entry.Secret,
			Hash:       entry.Hash,
			Projection: entry.Projection,
			JobPins:    entry.JobPins,
		}, nil
	}
}
