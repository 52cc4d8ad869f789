package config

import (
	"cmp"
	"math"
	"net/url"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

// The defaults and limits of rollout.checks.
const (
	defaultCheckInterval = 30 * time.Second
	defaultCheckTimeout  = 30 * time.Second
	defaultFailureLimit  = 2
	minCheckDuration     = 100 * time.Millisecond
	maxHealthChecks      = 20
	maxCheckNameLength   = 63
)

// HealthCheckEntry is an entry of rollout.checks.
type HealthCheckEntry struct {
	Name         string           `yaml:"name"`
	Prometheus   *PrometheusCheck `yaml:"prometheus"`
	Command      []string         `yaml:"command"`
	Interval     string           `yaml:"interval"`
	Timeout      string           `yaml:"timeout"`
	FailureLimit *int             `yaml:"failureLimit"`
}

func (f *File) resolveHealthChecks(node *yaml.Node) ([]HealthCheck, error) {
	if node.IsZero() {
		return nil, nil
	}
	var entries []HealthCheckEntry
	if err := make(shapeChecker).checkShape(node, reflect.TypeOf(entries), "checks"); err != nil {
		return nil, err
	}
	if err := node.Decode(&entries); err != nil {
		return nil, withSyntaxHint(err)
	}
	if len(entries) > maxHealthChecks {
		return nil, usererror.New("there are %d, and the limit is %d", len(entries), maxHealthChecks).
			Hint("combine some in one query or command")
	}
	directory, err := filepath.Abs(filepath.Dir(f.path))
	if err != nil {
		return nil, err
	}
	checks := make([]HealthCheck, len(entries))
	for index, entry := range entries {
		isRepeated := slices.ContainsFunc(checks, func(other HealthCheck) bool { return other.Name == entry.Name })
		if entry.Name == "" || len(entry.Name) > maxCheckNameLength || isRepeated {
			return nil, usererror.New("entry %d needs a name of its own, of 1 to %d bytes", index+1, maxCheckNameLength).
				Hint("write it as name: errors")
		}
		if checks[index], err = entry.resolve(directory); err != nil {
			return nil, usererror.New("%q: %w", entry.Name, err)
		}
	}
	return checks, nil
}

// resolve takes the absolute path of the config file's directory.
func (e HealthCheckEntry) resolve(directory string) (HealthCheck, error) {
	interval, intervalErr := parseDuration("interval", e.Interval, defaultCheckInterval, minCheckDuration)
	timeout, timeoutErr := parseDuration("timeout", e.Timeout, defaultCheckTimeout, minCheckDuration)
	failureLimit := *cmp.Or(e.FailureLimit, new(defaultFailureLimit))
	check := HealthCheck{Name: e.Name, Interval: interval, Timeout: timeout, FailureLimit: failureLimit}
	var err error
	switch {
	case failureLimit < 1:
		err = usererror.New("failureLimit is %d, and must be at least 1", failureLimit).
			Hint("it counts the consecutive failures that fail a change; the default is %d", defaultFailureLimit)
	case (e.Prometheus == nil) == (e.Command == nil):
		err = usererror.New("it must have either prometheus or command").Hint("make one entry for each")
	case e.Prometheus != nil:
		check.Prometheus, err = resolvePrometheusCheck(*e.Prometheus, directory)
	default:
		check.Command, err = resolveCommandCheck(e.Command, directory)
	}
	return check, cmp.Or(err, intervalErr, timeoutErr)
}

func resolveCommandCheck(command []string, directory string) (*CommandCheck, error) {
	if len(command) == 0 || command[0] == "" {
		return nil, usererror.New("command names no program").Hint(`write it as [./smoke-test, "{tenant}"]`)
	}
	program := command[0]
	if (CheckScope{}).Expand(program) != program {
		return nil, usererror.New("the program %q has a placeholder, so it cannot be checked before a change", program).
			Hint("pass the name as an argument")
	}
	if filepath.Base(program) != program {
		program = resolvePath(directory, program)
	}
	return &CommandCheck{Program: program, Directory: directory, Arguments: command[1:]}, nil
}

func resolvePrometheusCheck(check PrometheusCheck, directory string) (*PrometheusCheck, error) {
	if check.CAFile != "" {
		check.CAFile = resolvePath(directory, check.CAFile)
	}
	example := CheckScope{Tenant: "tenant", Namespace: "namespace", App: "app"}
	_, queryErr := example.ExpandQuery(check.Query)
	return &check, cmp.Or(check.validateServer(example), queryErr, check.validateCondition())
}

// validateServer quotes neither the URL nor the variable's name, because a secret may have been pasted into them.
func (c PrometheusCheck) validateServer(example CheckScope) error {
	server, err := url.Parse(example.Expand(c.URL))
	switch {
	case err != nil, server.Host == "", server.Scheme != "http" && server.Scheme != "https":
		return usererror.New("prometheus.url is not an HTTP or HTTPS URL").
			Hint("write it as http://prometheus.monitoring:9090")
	case server.User != nil:
		return usererror.New("prometheus.url has credentials, which do not belong in the config").
			Hint("use bearerTokenFromEnv")
	case c.CAFile != "" && server.Scheme != "https":
		return usererror.New("prometheus.caFile has no effect with an HTTP URL").Hint("use https, or remove caFile")
	case c.BearerTokenFromEnv != "" && len(content.IsCIdentifier(c.BearerTokenFromEnv)) > 0:
		return usererror.New("prometheus.bearerTokenFromEnv is not the name of an environment variable").
			Hint("write it as bearerTokenFromEnv: PROMETHEUS_TOKEN")
	default:
		return nil
	}
}

func (c PrometheusCheck) validateCondition() error {
	isInvalid := func(limit *float64) bool { return limit != nil && (math.IsNaN(*limit) || math.IsInf(*limit, 0)) }
	switch {
	case strings.TrimSpace(c.Query) == "":
		return usererror.New("prometheus.query is empty").Hint("write a query that returns a number for each series")
	case c.Min == nil && c.Max == nil, isInvalid(c.Min), isInvalid(c.Max):
		return usererror.New("prometheus needs a finite max or min").Hint("write it as max: 0.1")
	case c.Min != nil && c.Max != nil && *c.Min > *c.Max:
		return usererror.New("prometheus.min %g is greater than max %g", *c.Min, *c.Max).Hint("swap them")
	default:
		return nil
	}
}
