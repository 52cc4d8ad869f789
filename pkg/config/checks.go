package config

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/tenantname"
)

const appVariable = "{app}"

// RuleSettings name the files that describe an app's value. An empty path overrides an inherited one with none.
type RuleSettings struct {
	Schema         *string `yaml:"schema"`
	SpringMetadata *string `yaml:"springMetadata"`
}

func (s RuleSettings) inheritRules(lower RuleSettings) RuleSettings {
	return RuleSettings{cmp.Or(s.Schema, lower.Schema), cmp.Or(s.SpringMetadata, lower.SpringMetadata)}
}

// RuleFiles are the paths of an app's rules. Each may be empty.
type RuleFiles struct{ Schema, SpringMetadata string }

// Checks are a tenant's settings for the checks before delivery.
type Checks struct {
	UniqueKeys, PublicKeys document.KeyPatterns
	// Fleet has the tenants that the config lists or the command names.
	Fleet tenantname.Set
	// defaultFiles and appFiles can contain appVariable.
	defaultFiles RuleFiles
	appFiles     map[string]RuleFiles
}

func (f *File) resolveChecks(s Settings, expand func(string) string) (checks Checks, err error) {
	if checks.UniqueKeys, err = document.ParseKeyPatterns(s.UniqueKeys); err != nil {
		return Checks{}, usererror.New("%s: uniqueKeys: %w", f.path, err)
	}
	if checks.PublicKeys, err = document.ParseKeyPatterns(s.PublicKeys); err != nil {
		return Checks{}, usererror.New("%s: publicKeys: %w", f.path, err)
	}
	resolve := func(path *string) string {
		if path == nil || *path == "" {
			return ""
		}
		return resolvePath(filepath.Dir(f.path), expand(*path))
	}
	checks.defaultFiles = RuleFiles{resolve(s.Schema), resolve(s.SpringMetadata)}
	checks.appFiles = map[string]RuleFiles{}
	for app, override := range s.AppOverrides {
		rules := override.inheritRules(s.RuleSettings)
		checks.appFiles[app] = RuleFiles{resolve(rules.Schema), resolve(rules.SpringMetadata)}
	}
	return checks, nil
}

// GetRuleFiles returns the app's rules. Metadata applies only to naming.FormatSpringJSON.
func (t Tenant) GetRuleFiles(app string) RuleFiles {
	files, isOverridden := t.Checks.appFiles[app]
	if !isOverridden {
		files = t.Checks.defaultFiles
	}
	if t.Formats.GetAppFormat(app).Format != naming.FormatSpringJSON {
		files.SpringMetadata = ""
	}
	expand := func(path string) string {
		if app == document.UnnamedApp && strings.Contains(path, appVariable) {
			return ""
		}
		return strings.ReplaceAll(path, appVariable, app)
	}
	return RuleFiles{expand(files.Schema), expand(files.SpringMetadata)}
}

// GetMatcher returns what finds the tenant's name, and those of its fleet, in text.
func (t Tenant) GetMatcher() tenantname.Matcher {
	return tenantname.Matcher{Name: t.Name, Fleet: t.Checks.Fleet}
}
