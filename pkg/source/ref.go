// Package source defines where a document comes from, which version of it was read, and the Provider that reads it.
// It performs no I/O.
package source

import (
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

// Kind is the type of a source.
type Kind string

// The kinds of source. Those in AWS are also URL schemes.
const (
	SecretsManager Kind = "aws-sm"
	ParameterStore Kind = "aws-ssm"
	File           Kind = "file"
	Stdin          Kind = "stdin"
)

// CurrentStage marks the version that an unpinned read returns.
const CurrentStage = "AWSCURRENT"

// Ref is the location of a document. It is comparable, so that callers can read equal Refs once.
type Ref struct {
	Kind    Kind
	Name    string
	Version string
	Stage   string
	Region  string
	Role    string
}

// Parse parses aws-sm://NAME_OR_ARN, aws-ssm://NAME, a path, or "-".
func Parse(text string) (Ref, error) {
	scheme, rest, isURL := strings.Cut(text, "://")
	switch {
	case strings.HasPrefix(strings.TrimSpace(text), "{") && strings.Contains(text, ":"):
		return Ref{}, usererror.New("the source looks like a JSON document instead of a URL or path").
			Hint("arguments are visible to other users: pipe it in with --source -")
	case text == "-":
		return Ref{Kind: Stdin}, nil
	case text == "":
		return Ref{}, usererror.New("the source is empty").Hint("pass aws-sm://NAME, aws-ssm://NAME, a file or -")
	case strings.HasPrefix(text, arnPrefix) && !isURL:
		return Ref{}, usererror.New("the source %q has no scheme", text).Hint("put aws-sm:// or aws-ssm:// before it")
	case !isURL:
		return Ref{Kind: File, Name: text}, nil
	case Kind(scheme) != SecretsManager && Kind(scheme) != ParameterStore:
		return Ref{}, usererror.New("unknown source scheme %q", scheme).
			Hint("pass aws-sm://NAME, aws-ssm://NAME, a file or -")
	}
	name, query, _ := strings.Cut(rest, "?")
	if name == "" {
		return Ref{}, usererror.New("the source %q has no name", text).Hint("write it as %s://NAME", scheme)
	}
	ref := Ref{Kind: Kind(scheme), Name: name}
	// net/url would decode "+", which AWS names and role ARNs contain literally.
	for option := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		key, value, _ := strings.Cut(option, "=")
		field := map[string]*string{"version": &ref.Version, "stage": &ref.Stage, "region": &ref.Region, "role": &ref.Role}[key]
		if field == nil || value == "" {
			return Ref{}, usererror.New("%s: option %q is unknown or empty", ref, key).
				Hint("the options are version, stage, region and role")
		}
		*field = value
	}
	if region, _, isARN := splitARN(name); isARN {
		ref.Region = region // the SDK would send the call to the default region
	}
	return ref.Pin(ref.Version, ref.Stage)
}

// Pin returns the source at one version id or stage.
func (r Ref) Pin(version, stage string) (Ref, error) {
	switch {
	case version != "" && stage != "":
		return Ref{}, usererror.New("%s is pinned to both a version and a stage", r).Hint("pass only one of them")
	case !r.IsAWS() && version+stage != "":
		return Ref{}, usererror.New("%s has no versions", r).
			Hint("versions and stages apply to aws-sm:// and aws-ssm:// sources")
	}
	r.Version, r.Stage = version, stage
	return r, nil
}

// IsAWS reports whether the source has versions, an account and a region.
func (r Ref) IsAWS() bool { return r.Kind == SecretsManager || r.Kind == ParameterStore }

// IsPinned reports whether the source is read at another version than its current one.
func (r Ref) IsPinned() bool { return r.Version != "" || r.Stage != "" && r.Stage != CurrentStage }

// IsMutable reports whether a later read could return another version.
func (r Ref) IsMutable() bool { return r.IsAWS() && r.Version == "" }

// String returns the source's URL or path without its options.
func (r Ref) String() string {
	switch r.Kind {
	case Stdin:
		return "standard input"
	case File:
		return r.Name
	default:
		return string(r.Kind) + "://" + r.Name
	}
}
