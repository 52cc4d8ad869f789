package resolve_test

import (
	"encoding/json/v2"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

// The sources. Only the first three are in a new fixture's config.
const (
	shared      = "aws-sm://shared"
	own         = "aws-sm://own"
	rds         = "aws-sm://rds"
	extra       = "aws-sm://extra"
	certificate = "aws-sm://certificate"
	localFile   = "local.json"

	certificatePath = "/etc/tls/cert.pem"
	// canary is the prefix of every value in a source. Scenarios omit it.
	canary = "canary-"
)

// storedSource is a source in memory.
type storedSource struct {
	// leaves is the current document, by key path.
	leaves map[string]string
	// versions are the retained ones, oldest first. The last is current.
	versions  []source.Content
	saveCount int
	readErr   error
}

func parseRef(url string) source.Ref {
	ref, err := source.Parse(url)
	if err != nil {
		panic(err)
	}
	return ref
}

// newTier returns the usual settings of one of the sources.
func newTier(url string) config.Tier {
	tier := config.Tier{Ref: parseRef(url), Shared: url == shared, Optional: url == extra}
	switch url {
	case rds:
		tier.Map, tier.Rotates = document.KeyMap{"db.password": "password"}, true
	case certificate:
		tier.Apps, tier.MountPaths = []string{"web"}, map[string][]string{"web": {certificatePath}}
	case localFile:
		tier.Path = url
	}
	return tier
}

// assignLeaves applies each "path=value" to leaves. An empty value removes the path and everything below it.
func assignLeaves(leaves map[string]string, assignments ...string) {
	for _, assignment := range assignments {
		path, value, _ := strings.Cut(assignment, "=")
		maps.DeleteFunc(leaves, func(other, _ string) bool {
			return strings.HasPrefix(other+".", path+".") || strings.HasPrefix(path, other+".")
		})
		if value != "" {
			leaves[path] = value
		}
	}
}

// encodeLeaves returns a JSON document with sorted keys. A value with commas becomes an array.
func encodeLeaves(leaves map[string]string) ([]byte, error) {
	root := map[string]any{}
	for path, value := range leaves {
		parent, names := root, strings.Split(path, ".")
		for _, name := range names[:len(names)-1] {
			if parent[name] == nil {
				parent[name] = map[string]any{}
			}
			parent = parent[name].(map[string]any)
		}
		parent[names[len(names)-1]] = canary + value
		if strings.Contains(value, ",") {
			parent[names[len(names)-1]] = strings.Split(canary+value, ",")
		}
	}
	return json.Marshal(root, json.Deterministic(true))
}

func (f *fixture) getSource(url string) *storedSource {
	if f.sources[url] == nil {
		f.sources[url] = &storedSource{leaves: map[string]string{}}
	}
	return f.sources[url]
}

// formatVersionID returns the ID that the source's save with the number gets. Saves count from 1.
func formatVersionID(url string, number int) string {
	return fmt.Sprint(parseRef(url).Name, "-", number)
}

func (f *fixture) addVersion(url string, data []byte) {
	stored := f.getSource(url)
	stored.saveCount++
	version := source.Version{Source: source.Identity{URL: source.LocalURL}}
	if url != localFile {
		version = source.Version{
			Source:    source.Identity{URL: url, Account: "1", Region: "r"},
			ID:        formatVersionID(url, stored.saveCount),
			CreatedAt: f.advanceClock(),
		}
	}
	stored.versions = append(stored.versions, source.NewContent(version, data))
}

func (f *fixture) readVersion(ref source.Ref) (snapshot.Content, error) {
	stored := f.getSource(ref.String())
	if stored.readErr != nil {
		return snapshot.Content{}, stored.readErr
	}
	if len(stored.versions) == 0 {
		return snapshot.Content{}, fmt.Errorf("%s: %w", ref, source.ErrNotFound)
	}
	for _, content := range slices.Backward(stored.versions) {
		if ref.Version == "" || ref.Version == content.Version.ID {
			return snapshot.NewContent(ref, content), nil
		}
	}
	return snapshot.Content{}, fmt.Errorf("%s: %w", ref, source.ErrVersionNotFound)
}

func (f *fixture) readTiers() snapshot.Tiers {
	var tiers snapshot.Tiers
	for _, settings := range f.tenant.Tiers {
		content, err := f.readVersion(settings.Ref)
		tier := snapshot.NewTier(settings, content)
		if !settings.Optional || len(f.getSource(settings.Ref.String()).versions) > 0 {
			tier.Err = err
		}
		tiers = append(tiers, tier)
	}
	return tiers
}

func (f *fixture) readHistory(ref source.Ref) []source.HistoryEntry {
	var history []source.HistoryEntry
	for _, content := range slices.Backward(f.getSource(ref.String()).versions) {
		history = append(history, source.HistoryEntry{ID: content.Version.ID, CreatedAt: content.Version.CreatedAt})
	}
	return history
}

// save makes a new version of a document, with assignments as for assignLeaves.
func save(url string, assignments ...string) step {
	return func(f *fixture) error {
		assignLeaves(f.getSource(url).leaves, assignments...)
		data, err := encodeLeaves(f.getSource(url).leaves)
		f.addVersion(url, data)
		return err
	}
}

// saveText makes a new version with exactly the text. The next save ignores it.
func saveText(url, text string) step {
	return change(func(f *fixture) { f.addVersion(url, []byte(text)) })
}

func saveCertificate(content string) step { return saveText(certificate, canary+content) }

func rotatePassword(password string) step { return save(rds, "password="+password) }

// expireOwnVersions removes every version of own but the current one.
func expireOwnVersions() step {
	return change(func(f *fixture) {
		stored := f.getSource(own)
		stored.versions = stored.versions[len(stored.versions)-1:]
	})
}

// deleteSource removes every version. The next save starts again at the first ID, with the same document.
func deleteSource(url string) step {
	return change(func(f *fixture) { f.sources[url] = &storedSource{leaves: f.getSource(url).leaves} })
}

func denySource(url string) step {
	return change(func(f *fixture) { f.getSource(url).readErr = fmt.Errorf("access to %s is denied", url) })
}
