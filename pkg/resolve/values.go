package resolve

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

var errValueNotFound = errors.New("no Secret retains, and no retained source version produces")

// valueStore finds values by their hash, and combines them.
type valueStore struct {
	*cache
	snapshot  *snapshot.Reader
	operation operation.Operation
}

// evaluate resolves the tiers in the configured formats.
func (s valueStore) evaluate(tiers snapshot.Tiers) *evaluation {
	return s.evaluations.get(fmt.Sprint(tiers.ListVersions()), func() *evaluation {
		return newEvaluation(s.snapshot.BuildStack(tiers, s.operation), tiers)
	})
}

// findRetained reports whether get can return the value without a search.
func (s valueStore) findRetained(hash string) bool {
	if _, isFound := s.found[hash]; isFound {
		return true
	}
	value, isRetained := s.snapshot.FindValue(hash)
	if isRetained {
		s.found[hash] = value
	}
	return isRetained
}

// require makes each app's hashes available to get, or returns an error that names those that it cannot find.
// It reads the sources only for a value that no Secret retains.
func (s valueStore) require(hashes map[string][]string) error {
	missing := filterHashes(hashes, func(hash string) bool { return !s.findRetained(hash) })
	if len(missing) == 0 || s.snapshot.IsIncomplete() {
		return nil
	}
	remaining, err := searchVersions(s, missing)
	if err != nil || len(remaining) == 0 {
		return err
	}
	var descriptions []string
	for _, app := range slices.Sorted(maps.Keys(remaining)) {
		for _, hash := range remaining[app] {
			descriptions = append(descriptions, fmt.Sprintf("%s (hash %s)", app, naming.ShortenHash(hash)))
		}
	}
	remedy := "save the value again as a new version of the source and run the pipeline"
	if s.operation.Kind == operation.Restore {
		remedy = "restore the other apps with --only, then give these the current value with the pipeline and --reconfigure"
	}
	return usererror.New("%w, the value of %s", errValueNotFound, strings.Join(descriptions, ", ")).
		Hint("check the config file and the AWS profile; if the version has expired, %s", remedy)
}

// requireRevisions is require for the apps' values in the revisions.
func (s valueStore) requireRevisions(apps []string, revisions ...state.Revision) error {
	hashes := map[string][]string{}
	for _, app := range apps {
		for _, revision := range revisions {
			hashes[app] = append(hashes[app], revision.Apps[app].Hash)
		}
	}
	return s.require(hashes)
}

// filterHashes returns the distinct hashes that keep accepts, without the apps that have none.
func filterHashes(hashes map[string][]string, keep func(hash string) bool) map[string][]string {
	kept := map[string][]string{}
	for _, app := range slices.Sorted(maps.Keys(hashes)) {
		for _, hash := range hashes[app] {
			if !slices.Contains(kept[app], hash) && keep(hash) {
				kept[app] = append(kept[app], hash)
			}
		}
	}
	return kept
}

// get returns a value that require or findRetained has made available.
func (s valueStore) get(hash string) document.KeyedValue { return s.index(s.found[hash]) }

func (s valueStore) index(value document.Value) document.KeyedValue {
	return s.indexed.get(value.Hash, func() document.KeyedValue { return document.IndexKeys(value) })
}

// listChangedKeys is KeyedValue.ListChangedKeys, computed once for the apps that share both values.
func (s valueStore) listChangedKeys(earlier, later document.KeyedValue) []document.Key {
	return s.changedKeys.get(
		earlier.Hash+" "+later.Hash,
		func() []document.Key { return later.ListChangedKeys(earlier) },
	)
}

// replace is KeyedValue.Replace, computed once for the apps that share its arguments.
func (s valueStore) replace(
	base document.KeyedValue,
	keys []document.Key,
	donor document.KeyedValue,
) document.KeyedValue {
	if len(keys) == 0 {
		return base
	}
	cacheKey := fmt.Sprintf("%s %s %q", base.Hash, donor.Hash, keys)
	return s.replacements.get(cacheKey, func() document.KeyedValue { return base.Replace(keys, donor) })
}

// keepValues returns the revision's value of each of apps. It has only the hash if no Secret needs to be written.
func (s valueStore) keepValues(
	revision state.Revision,
	apps []string,
	config state.Config,
) (map[string]document.Value, error) {
	values, required := map[string]document.Value{}, map[string][]string{}
	tenant := s.snapshot.Tenant
	for _, app := range apps {
		hash, current := revision.Apps[app].Hash, s.snapshot.Secrets.GetCurrent(app)
		isInPlace := current != nil && current.Hash == hash &&
			(config.IsImmutable(app) || current.Name == tenant.Names.FormatFixedName(tenant.Name, app))
		if isInPlace {
			values[app] = document.Value{Hash: hash}
		} else {
			required[app] = []string{hash}
		}
	}
	err := s.require(required)
	for app, hashes := range required {
		values[app] = s.found[hashes[0]]
	}
	return values, err
}
