package snapshot_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

func newTier(settings config.Tier, name, versionID, text string) snapshot.Tier {
	settings.Ref = source.Ref{Kind: source.SecretsManager, Name: name}
	version := source.Version{Source: source.Identity{URL: settings.Ref.String()}, ID: versionID}
	return snapshot.NewTier(settings, snapshot.NewContent(settings.Ref, source.NewContent(version, []byte(text))))
}

func TestBuildStackInterpretsEachTier(t *testing.T) {
	tiers := snapshot.Tiers{
		newTier(config.Tier{}, "own", "1", `{"a":1}`),
		snapshot.NewTier(config.Tier{Optional: true}, snapshot.Content{}),
		newTier(
			config.Tier{Map: document.KeyMap{"db.password": "password"}}, "rds", "1", `{"password":"p","host":"h"}`,
		),
		newTier(config.Tier{Apps: []string{"api"}}, "group", "1", `{"b":1}`),
		newTier(config.Tier{MountPaths: map[string][]string{"web": {"/etc/cert"}}}, "certificate", "1", "not JSON"),
	}
	s := &snapshot.Snapshot{Apps: []string{"api", "web"}}
	values, findings := s.BuildStack(tiers, operation.Operation{}).Resolve()
	if err := findings.Err(); err != nil {
		t.Fatal(err)
	}
	for app, expected := range map[string][]document.Key{
		"api": {"a", "b", "db.password"},
		"web": {"/etc/cert", "a", "db.password"},
	} {
		if actual := document.IndexKeys(values[app]).ListKeys(); !slices.Equal(actual, expected) {
			t.Errorf("%s has the keys %q, expected %q", app, actual, expected)
		}
	}
	if versions := tiers.ListVersions(); len(versions) != 4 || len(tiers.ListExisting()) != 4 {
		t.Errorf("got the versions %v, expected those of the 4 existing tiers", versions)
	}
}

func TestHasSourceError(t *testing.T) {
	errRead := errors.New("access is denied")
	earlierVersion := snapshot.Details{Versions: map[source.Ref]snapshot.VersionResult{{}: {Err: errRead}}}
	for name, testCase := range map[string]struct {
		details  snapshot.Details
		err      error
		expected bool
	}{
		"a current version":  {snapshot.Details{Tiers: snapshot.Tiers{{}, {Err: errRead}}}, errRead, true},
		"an earlier version": {earlierVersion, fmt.Errorf("wrapped: %w", errRead), true},
		"another error":      {earlierVersion, errors.New("invalid"), false},
	} {
		actual := (&snapshot.Snapshot{Details: testCase.details}).HasSourceError(testCase.err)
		if actual != testCase.expected {
			t.Errorf("%s: got %t", name, actual)
		}
	}
}
