package naming

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

const (
	// FormatAnnotation is on the pod template of an app whose format is not FormatSpringJSON.
	FormatAnnotation = "tiersecret/format"
	// VolumeName is the volume through which an app's files are mounted.
	VolumeName = "tiersecret"

	fileKeyPrefix = "file"
)

// Projection describes how the data of an app's Secret reaches its containers.
// It contains no value, and the hash covers it. The zero value is one variable with the JSON.
type Projection struct {
	AppFormat
	// Variables are the sorted names of FormatEnv's variables, which are also their data keys.
	Variables []string `json:"variables,omitempty"`
	// Files are the sorted mount paths of the app's files.
	Files []string `json:"files,omitempty"`
}

// IsZero reports whether the app uses no other format and no file.
func (p Projection) IsZero() bool { return p.Format == FormatSpringJSON && len(p.Files) == 0 }

// UsesEnvFrom reports whether every data key becomes a variable. envFrom cannot omit a file, so an app that has files
// does not use it.
func (p Projection) UsesEnvFrom() bool { return p.Format == FormatEnv && len(p.Files) == 0 }

// ListMountPaths returns the paths of everything that is mounted.
func (p Projection) ListMountPaths() []string {
	if p.Format == FormatFile {
		return append([]string{p.MountPath}, p.Files...)
	}
	return p.Files
}

// GetJSONKey returns the data key of the app's JSON, or "" if the Secret does not contain it. schemeKey is Scheme.Key.
func (p Projection) GetJSONKey(schemeKey string) string {
	switch p.Format {
	case FormatSpringJSON:
		return schemeKey
	case FormatFile:
		return FormatFileKey(p.MountPath)
	default:
		return ""
	}
}

// ListDataKeys returns the sorted data keys of the Secret.
func (p Projection) ListDataKeys(schemeKey string) []string {
	keys := slices.Clone(p.Variables)
	for _, mountPath := range p.Files {
		keys = append(keys, FormatFileKey(mountPath))
	}
	if key := p.GetJSONKey(schemeKey); key != "" {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return keys
}

// Validate rejects an unknown format, and mount paths that are invalid or that conflict with each other.
func (p Projection) Validate() error {
	if !slices.Contains([]Format{FormatSpringJSON, FormatEnv, FormatFile, FormatNone}, p.Format) {
		return usererror.New("unknown format %q", p.Format).
			Hint("upgrade tiersecret to the release that the pipeline runs")
	}
	mountPaths := p.ListMountPaths()
	for index, mountPath := range mountPaths {
		if err := validateMountPath(mountPath); err != nil {
			return err
		}
		for _, other := range mountPaths[:index] {
			switch {
			case other == mountPath:
				return usererror.New("the mount path %s is used twice", mountPath).
					Hint("give mountPath and each of files a path of its own")
			case IsPathBelow(mountPath, other) || IsPathBelow(other, mountPath):
				return usererror.New("of the mount paths %s and %s, one is inside the other", other, mountPath).
					Hint("each is a file, and cannot also be a directory")
			case FormatFileKey(other) == FormatFileKey(mountPath):
				return usererror.New("the mount paths %s and %s give the same data key, %s", other, mountPath, FormatFileKey(other)).
					Hint("rename one of the files")
			}
		}
	}
	return nil
}

func validateMountPath(mountPath string) error {
	const maxLength = validation.DNS1123SubdomainMaxLength - len(fileKeyPrefix)
	switch {
	case len(mountPath) > maxLength:
		return usererror.New("the mount path %.40q... has %d bytes, and the limit is %d", mountPath, len(mountPath), maxLength).
			Hint("shorten it")
	case !path.IsAbs(mountPath):
		return usererror.New("the mount path %q is not absolute", mountPath).Hint("write it like /config/settings.json")
	case mountPath == "/" || path.Clean(mountPath) != mountPath:
		return usererror.New("the mount path %q is not the normalized path of a file", mountPath).
			Hint(`end it with the file's name, and use no ".", ".." or "//"`)
	case strings.ContainsFunc(mountPath, func(char rune) bool { return char == ':' || !unicode.IsPrint(char) }):
		return usererror.New("the mount path %q contains a colon or an unprintable character", mountPath).
			Hint("remove it")
	default:
		return nil
	}
}

// IsPathBelow reports whether descendant is inside directory. Both must be normalized.
func IsPathBelow(descendant, directory string) bool {
	return strings.HasPrefix(descendant, strings.TrimSuffix(directory, "/")+"/")
}

// IsFileKey reports whether key has the form of a result of FormatFileKey.
func IsFileKey(key string) bool { return strings.HasPrefix(key, fileKeyPrefix+".") }

// FormatFileKey returns the data key of the file at an absolute path: file.etc.tls.a.p12 for /etc/tls/a.p12.
func FormatFileKey(mountPath string) string {
	return fileKeyPrefix + strings.Map(func(char rune) rune {
		isAlphanumeric := char <= unicode.MaxASCII && (unicode.IsLetter(char) || unicode.IsDigit(char))
		switch {
		case char == '/':
			return '.'
		case char == '.' || char == '-' || isAlphanumeric:
			return char
		default:
			return '_'
		}
	}, mountPath)
}
