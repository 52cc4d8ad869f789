package config

import (
	"slices"
	"strings"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/promql"
)

// HealthCheck is one of rollout.checks. Exactly one of Prometheus and Command is set.
type HealthCheck struct {
	Name string
	// Interval is the time from the end of one run to the next, and Timeout the limit of one run.
	Interval, Timeout time.Duration
	// FailureLimit is the number of consecutive failed runs that fail a change.
	FailureLimit int
	Prometheus   *PrometheusCheck
	Command      *CommandCheck
}

// PrometheusCheck is an instant query, each of whose series must be within the limits. At least one limit is set.
type PrometheusCheck struct {
	URL                string   `yaml:"url"`
	Query              string   `yaml:"query"`
	Min                *float64 `yaml:"min"`
	Max                *float64 `yaml:"max"`
	BearerTokenFromEnv string   `yaml:"bearerTokenFromEnv"`
	CAFile             string   `yaml:"caFile"`
}

// CommandCheck is a program whose exit code is the result.
type CommandCheck struct {
	// Program is an absolute path, or a name to look up in PATH. Directory is the working directory.
	Program, Directory string
	Arguments          []string
}

// IsPerApp reports whether the check runs for each changed app, and not once for the tenant.
func (c HealthCheck) IsPerApp() bool {
	hasApp := func(text string) bool { return strings.Contains(text, appVariable) }
	if c.Command != nil {
		return slices.ContainsFunc(c.Command.Arguments, hasApp)
	}
	return hasApp(c.Prometheus.URL) || hasApp(c.Prometheus.Query)
}

// CheckScope is what one run of a check is about. App is empty unless the check is per app.
type CheckScope struct{ Tenant, Namespace, App string }

// GetScope returns the scope of the run that covers the tenant's app.
func (c HealthCheck) GetScope(tenant Tenant, app string) CheckScope {
	if !c.IsPerApp() {
		app = ""
	}
	return CheckScope{Tenant: tenant.Name, Namespace: tenant.Namespace, App: app}
}

func (t CheckScope) getNames() map[string]string {
	return map[string]string{"{tenant}": t.Tenant, "{namespace}": t.Namespace, appVariable: t.App}
}

// Expand returns an argument or a URL with the scope's names.
func (t CheckScope) Expand(text string) string {
	var pairs []string
	for placeholder, name := range t.getNames() {
		pairs = append(pairs, placeholder, name)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// ExpandQuery returns a PromQL query with the scope's names.
func (t CheckScope) ExpandQuery(query string) (string, error) {
	return promql.Expand(query, t.getNames())
}
