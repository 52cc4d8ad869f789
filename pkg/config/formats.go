package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

// The limits of files. The state Secret lists every mount.
const (
	MaxFilesPerApp    = 32
	MaxFilesPerTenant = 200
)

// FormatSettings select how an app receives its value.
type FormatSettings struct {
	Format    string `yaml:"format"`
	MountPath string `yaml:"mountPath"`
}

// mergeDefaults inherits MountPath only together with a format that uses it.
func (s FormatSettings) mergeDefaults(lower FormatSettings) FormatSettings {
	if s.Format == "" || s.Format == naming.FormatFile.String() {
		s.MountPath = cmp.Or(s.MountPath, lower.MountPath)
	}
	s.Format = cmp.Or(s.Format, lower.Format)
	return s
}

func (s FormatSettings) resolve() (naming.AppFormat, error) {
	formats := []naming.Format{naming.FormatSpringJSON, naming.FormatEnv, naming.FormatFile}
	index := slices.IndexFunc(formats, func(format naming.Format) bool { return format.String() == s.Format })
	if index < 0 {
		return naming.AppFormat{}, usererror.New("unknown format %q", s.Format).Hint("use spring-json, env or file")
	}
	format := naming.AppFormat{Format: formats[index], MountPath: s.MountPath}
	switch isFile := format.Format == naming.FormatFile; {
	case isFile && s.MountPath == "":
		return format, usererror.New("format file has no mountPath").
			Hint("add one, such as mountPath: /config/settings.json")
	case !isFile && s.MountPath != "":
		return format, usererror.New("mountPath %q has no effect with format %s", s.MountPath, s.Format).
			Hint("set format: file, or remove mountPath")
	}
	return format, naming.Projection{AppFormat: format}.Validate()
}

// resolveFormats sets the tenant's Formats, and appends a tier for each distinct source of its apps' files.
func (f *File) resolveFormats(tenant *Tenant, s Settings, expand func(string) string) (err error) {
	if tenant.Formats.Default, err = s.resolve(); err != nil {
		return usererror.New("%s: tenant %s: %w", f.path, tenant.Name, err)
	}
	fileCount, documentCount := 0, len(tenant.Tiers)
	for _, app := range slices.Sorted(maps.Keys(s.AppOverrides)) {
		if err := f.resolveAppFormat(tenant, app, s, expand); err != nil {
			return usererror.New("%s: appOverrides.%s: %w", f.path, app, err)
		}
		if fileCount += len(s.AppOverrides[app].Files); fileCount > MaxFilesPerTenant {
			return usererror.New("%s: the apps of %s have more than %d files", f.path, tenant.Name, MaxFilesPerTenant).
				Hint("combine files, or split the tenant")
		}
	}
	// The order of tiers is recorded, and must not change when an app gains a file.
	slices.SortStableFunc(
		tenant.Tiers[documentCount:],
		func(a, b Tier) int { return cmp.Compare(a.Ref.String(), b.Ref.String()) },
	)
	return nil
}

func (f *File) resolveAppFormat(tenant *Tenant, app string, s Settings, expand func(string) string) error {
	override := s.AppOverrides[app]
	format, err := override.FormatSettings.mergeDefaults(s.FormatSettings).resolve()
	if err != nil {
		return err
	}
	if len(override.Files) > MaxFilesPerApp {
		return usererror.New("files has %d entries, and the limit is %d", len(override.Files), MaxFilesPerApp).
			Hint("combine files, as in one certificate bundle")
	}
	projection := naming.Projection{AppFormat: format, Files: slices.Sorted(maps.Keys(override.Files))}
	if err := projection.Validate(); err != nil {
		return err
	}
	if keys := projection.ListDataKeys(tenant.Names.Key); len(slices.Compact(slices.Clone(keys))) < len(keys) {
		return usererror.New("names.key %s is also the data key of one of the files", tenant.Names.Key).
			Hint("rename the file")
	}
	tenant.Formats.SetAppFormat(app, format)
	if slices.Contains(s.ExcludeApps, app) || tenant.AppsFile != "" && !slices.Contains(tenant.Apps, app) {
		return nil // the tenant may lack the permission to read the files of an app that it does not have
	}
	for _, mountPath := range projection.Files {
		file := override.Files[mountPath]
		entry := TierEntry{URL: file.URL, Optional: true, Rotates: &file.Rotates}
		tier, err := f.resolveTier(tenant.Name, entry, strings.Contains(file.URL, "{tenant}"), s.Role, expand)
		if err = cmp.Or(err, file.Validate()); err != nil {
			return usererror.New("files: %s: %w", mountPath, err)
		}
		if tier.Ref = f.resolveLocalPath(tier.Ref); tier.Ref.Kind == source.Stdin {
			return usererror.New("files: %s cannot come from standard input", mountPath).
				Hint("use aws-sm://NAME, aws-ssm://NAME or a path")
		}
		tenant.addFile(tier, app, mountPath, file.Extraction)
	}
	return nil
}

// addFile records that app mounts the source of tier. Apps must be added in sorted order.
func (t *Tenant) addFile(tier Tier, app, mountPath string, extraction document.Extraction) {
	index := slices.IndexFunc(
		t.Tiers,
		func(other Tier) bool { return other.MountPaths != nil && other.Ref == tier.Ref },
	)
	if index < 0 {
		tier.MountPaths = map[string][]string{}
		index, t.Tiers = len(t.Tiers), append(t.Tiers, tier)
	}
	file := &t.Tiers[index]
	file.Rotates = file.Rotates || tier.Rotates // it is a property of the source, whichever entry declares it
	file.Apps, file.MountPaths[app] = slices.Compact(append(file.Apps, app)), append(file.MountPaths[app], mountPath)
	if extraction != (document.Extraction{}) {
		extractions := mergeMaps(map[string]document.Extraction{mountPath: extraction}, file.Extractions[app])
		file.Extractions = mergeMaps(document.Extractions{app: extractions}, file.Extractions)
	}
}
