package source

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"
)

// LocalURL is the URL of every file, and of standard input.
const LocalURL = "file"

// digestLength is how much of the hash of a source's content identifies it.
const digestLength = 16

// Identity names a source independently of how it was addressed. It differs between accounts and regions.
type Identity struct {
	URL     string `json:"url"`
	Account string `json:"account,omitempty"`
	Region  string `json:"region,omitempty"`
}

// String describes the source without suggesting a flag: a --source flag would drop the tier's group limit.
func (i Identity) String() string {
	if i.URL == LocalURL {
		return "a file source"
	}
	return fmt.Sprintf("source %s (account %s, region %s)", i.URL, i.Account, i.Region)
}

// Version is one version of a source. An ID alone does not identify it: a re-created parameter starts again at 1.
type Version struct {
	Source Identity `json:"source"`
	// Path distinguishes the files of one tenant, which share their Identity.
	Path string `json:"path,omitempty"`
	// ID is empty if the source's Provider is not a VersionLister.
	ID string `json:"id,omitempty"`
	// Digest is derived from the content, so it may be stored only in a Secret's data. It is empty if it is unknown.
	Digest string `json:"digest,omitempty"`
	// CreatedAt is zero if it is unknown.
	CreatedAt time.Time `json:"createdAt,omitzero"`
}

// GetName returns the source's URL, or the path of a file.
func (v Version) GetName() string { return cmp.Or(v.Path, v.Source.URL) }

// GetLabel returns what reports and annotations show for the version: its ID, or LocalURL.
func (v Version) GetLabel() string { return cmp.Or(v.ID, v.Source.URL) }

// HasSameSource reports whether both are versions of one source. A file whose Path is unknown matches every file.
func (v Version) HasSameSource(other Version) bool {
	return v.Source == other.Source && isEqualOrUnknown(v.Path, other.Path)
}

// Equal reports whether both are the same version of the same source.
func (v Version) Equal(other Version) bool {
	return v.HasSameSource(other) && v.ID == other.ID && isEqualOrUnknown(v.Digest, other.Digest)
}

// IsSameRelease is Equal, except that it accepts a replica in another region.
func (v Version) IsSameRelease(other Version) bool {
	v.Source.Account, v.Source.Region = other.Source.Account, other.Source.Region
	return v.Equal(other)
}

func isEqualOrUnknown(a, b string) bool { return a == b || a == "" || b == "" }

// Versions lists versions of sources.
type Versions []Version

// Contains reports whether an element equals version.
func (v Versions) Contains(version Version) bool { return slices.ContainsFunc(v, version.Equal) }

// Find returns version if v contains it, and otherwise the last element that has the same source.
func (v Versions) Find(version Version) (Version, bool) {
	if index := slices.IndexFunc(v, version.Equal); index >= 0 {
		return v[index], true
	}
	for _, element := range slices.Backward(v) {
		if element.HasSameSource(version) {
			return element, true
		}
	}
	return Version{}, false
}

// FindByName returns the last element whose source has the name.
func (v Versions) FindByName(name string) (Version, bool) {
	for _, element := range slices.Backward(v) {
		if element.GetName() == name {
			return element, true
		}
	}
	return Version{}, false
}

// Equal reports whether both lists have the same versions in the same order.
func (v Versions) Equal(other Versions) bool { return slices.EqualFunc(v, other, Version.Equal) }

// ListChangedNames returns the sources that are at another version than in earlier, or that only one list has.
// They are in the order of v, followed by the removed ones.
func (v Versions) ListChangedNames(earlier Versions) []string {
	var names []string
	for _, version := range v {
		if !earlier.Contains(version) && !slices.Contains(names, version.GetName()) {
			names = append(names, version.GetName())
		}
	}
	for _, version := range earlier {
		if _, remains := v.Find(version); !remains && !slices.Contains(names, version.GetName()) {
			names = append(names, version.GetName())
		}
	}
	return names
}

// randomUUIDPattern matches a version 4 UUID, which is what AWS generates unless the writer supplies an ID.
var randomUUIDPattern = regexp.MustCompile(
	`^[[:xdigit:]]{8}-[[:xdigit:]]{4}-4[[:xdigit:]]{3}-[[:xdigit:]]{4}-[[:xdigit:]]{12}$`)

// ShortenVersion returns the form of a version ID that reports print and that a Provider accepts in Ref.Version.
// A random UUID is cut to its first 8 characters. Any other ID is returned whole, because its prefix may be
// constant, as in Terraform's "terraform-20260101...", or a timestamp.
func ShortenVersion(id string) string {
	if randomUUIDPattern.MatchString(id) {
		return id[:8]
	}
	return id
}
