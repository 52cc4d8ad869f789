package status

import (
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

// SecretIndex maps the name of a Secret to its app.
type SecretIndex struct {
	tenant          string
	names           naming.Scheme
	appsByFixedName map[string]string
}

// NewSecretIndex indexes a tenant's apps.
func NewSecretIndex(tenant string, names naming.Scheme, apps []string) SecretIndex {
	index := SecretIndex{tenant: tenant, names: names, appsByFixedName: make(map[string]string, len(apps))}
	for _, app := range apps {
		index.appsByFixedName[names.FormatFixedName(tenant, app)] = app
	}
	return index
}

// FindApp returns the app whose Secret template references, or "", and that reference.
// The injected variable takes precedence. For any other reference, such as envFrom or a volume, only Variable.Secret is
// set.
func (x SecretIndex) FindApp(template workloadstate.Template) (string, workloadstate.Variable) {
	for _, variable := range template.Variables {
		if app := x.getApp(variable.Secret); app != "" && variable.Name == x.names.Env {
			return app, variable
		}
	}
	for _, secretName := range template.Secrets {
		if app := x.getApp(secretName); app != "" {
			return app, workloadstate.Variable{Secret: secretName}
		}
	}
	return "", workloadstate.Variable{}
}

func (x SecretIndex) getApp(secretName string) string {
	withoutHashSuffix := secretName[:max(strings.LastIndexByte(secretName, '-'), 0)]
	for _, fixedName := range []string{secretName, withoutHashSuffix} {
		if app := x.appsByFixedName[fixedName]; app != "" && x.names.Owns(x.tenant, app, secretName) {
			return app
		}
	}
	return ""
}

// getInjection returns the injection that a template or a Pod carries. It is zero if the Secret is not one of the
// tenant's.
func (x SecretIndex) getInjection(template workloadstate.Template) naming.Injection {
	if app, reference := x.FindApp(template); app != "" {
		return naming.Injection{Secret: reference.Secret, Hash: template.Annotations[x.names.Annotation]}
	}
	return naming.Injection{}
}
