package naming

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Format is the form in which an app receives its value.
type Format string

// The formats. FormatNone is that of an app that has files and no value; it cannot be configured.
const (
	FormatSpringJSON Format = ""
	FormatEnv        Format = "env"
	FormatFile       Format = "file"
	FormatNone       Format = "none"
)

// String returns the format's name in the config.
func (f Format) String() string { return cmp.Or(string(f), "spring-json") }

// AppFormat is the configured format of an app. The zero value is the default.
type AppFormat struct {
	Format Format `json:"format,omitempty"`
	// MountPath is set only for FormatFile.
	MountPath string `json:"mountPath,omitempty"`
}

// Describe returns the format's name, with its mount path.
func (f AppFormat) Describe() string {
	if f.MountPath == "" {
		return f.Format.String()
	}
	return fmt.Sprintf("%s at %s", f.Format, f.MountPath)
}

// Formats is a tenant's default format, and the apps that differ from it.
type Formats struct {
	Default AppFormat            `json:"default,omitzero"`
	Apps    map[string]AppFormat `json:"apps,omitempty"`
}

// GetAppFormat returns the format of the app.
func (f Formats) GetAppFormat(app string) AppFormat {
	if format, isOverridden := f.Apps[app]; isOverridden {
		return format
	}
	return f.Default
}

// SetAppFormat records the format of an app, unless it is Default.
func (f *Formats) SetAppFormat(app string, format AppFormat) {
	if format == f.Default {
		return
	}
	if f.Apps == nil {
		f.Apps = map[string]AppFormat{}
	}
	f.Apps[app] = format
}

// Describe lists the formats for an error message.
func (f Formats) Describe() string {
	parts := []string{"the format " + f.Default.Describe()}
	for _, app := range slices.Sorted(maps.Keys(f.Apps)) {
		parts = append(parts, fmt.Sprintf("%s for %s", f.Apps[app].Describe(), app))
	}
	return strings.Join(parts, ", ")
}

// Equal reports whether both give every app the same format.
func (f Formats) Equal(other Formats) bool {
	return f.Default == other.Default && maps.Equal(f.Apps, other.Apps)
}
