// Package resolve decides each app's next value, and the holds, from a Snapshot and an Operation. It is pure.
//
// For an operation that follows the sources, the rule is:
//
//	next[key] = current[key]  if the key is held, or awaits its wave, or the tenant is frozen or its edits are rejected
//	            desired[key]  otherwise, and always if the key rotates
package resolve

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// Resolution is what a tenant should have. After an error, its Tiers, Findings, ActiveHolds and Warnings are still
// valid.
type Resolution struct {
	// Values has the apps that are assigned a value; the zero Value means no config.
	// The payload may be absent if the app's current Secret holds the hash.
	Values map[string]document.Value
	// ReviewedHashes has each app's hash before a rotation replaced a key of a saved plan.
	ReviewedHashes map[string]string
	// SecretNames fixes the name of an app's Secret, where a delivery already refers to it.
	SecretNames map[string]string
	// LiveValues are those that workloads need besides their app's current one.
	LiveValues []LiveValue
	// Only narrows Operation.Only. It is nil if it does not.
	Only []string

	// Baseline is the recorded state, with the revisions that it had yet to record: an import, or a git revert.
	Baseline state.State
	// Revision describes Values, if they become a revision. Its Number, Time, Apps and deliveries are not set.
	Revision state.Revision
	Config   state.Config
	// Holds are those to record, and ActiveHolds those that keep a key from its source's value.
	Holds, ActiveHolds state.Holds
	ChangesHolds       bool
	// SharedVersions are those that a tenant with waves stays on, or nil to keep the recorded ones.
	SharedVersions source.Versions
	// WithheldKeys become those of state.Progress, unless SharedVersions is nil.
	WithheldKeys state.ByApp[document.Key]
	Staging
	// Waiting is zero unless the tenant is frozen.
	Waiting Waiting

	// Tiers are the sources at the selected versions. It is nil if the operation does not follow the sources.
	Tiers snapshot.Tiers
	// DeliversEdits reports that Values follow all of Tiers, and not only their rotations.
	DeliversEdits bool
	Findings      document.Findings
	// UnrevertedApps are new in a change that a rollback takes back, and have no earlier value to return to.
	UnrevertedApps []string
	Warnings       []string
}

// LiveValue is a value that a workload of the app refers to.
type LiveValue struct {
	App, Secret string
	Value       document.Value
}

// Resolver resolves one tenant. It caches what it has computed, because it is called again with each extension of the
// Snapshot. It is not safe for concurrent use.
type Resolver struct {
	operation operation.Operation
	cache     *cache
}

// New returns a Resolver for the operation.
func New(op operation.Operation) *Resolver { return &Resolver{operation: op, cache: newCache()} }

// pass is one evaluation of a Resolver.
type pass struct {
	snapshot  *snapshot.Reader
	operation operation.Operation
	values    valueStore
	result    Resolution
}

func (r *Resolver) newPass(reader *snapshot.Reader) *pass {
	p := &pass{snapshot: reader, operation: r.operation}
	p.values = valueStore{cache: r.cache, snapshot: reader, operation: r.operation}
	p.result.Baseline = loadBaseline(p)
	p.result.Holds, p.result.ActiveHolds = p.result.Baseline.Holds, p.result.Baseline.Holds
	p.result.Config = buildUnchangedConfig(reader.Snapshot)
	return p
}

// Resolve applies the rule of the operation's kind.
func (r *Resolver) Resolve(reader *snapshot.Reader) (Resolution, error) {
	switch followsSources := r.operation.Kind.FollowsSources(); {
	case followsSources && reader.State.Freeze.IsActive(reader.Now):
		return r.resolveFrozen(reader)
	case followsSources:
		return r.resolveSources(reader)
	}
	p := r.newPass(reader)
	var err error
	switch r.operation.Kind {
	case operation.Rollback:
		err = resolveRollback(p)
	case operation.Restore:
		err = resolveRestore(p)
	case operation.Resume:
		err = resolveResume(p)
	case operation.Freeze:
		err = resolveFreeze(p)
	case operation.Unfreeze:
		err = resolveUnfreeze(p)
	default:
	}
	return p.result, err
}

// ResolveRotations returns the current values with only their rotating keys renewed.
// It is the alternative to a Resolve whose edits were rejected.
func (r *Resolver) ResolveRotations(reader *snapshot.Reader) (Resolution, error) {
	p := r.newPass(reader)
	err := resolveRotations(p, func(snapshot.Tier) bool { return false })
	return p.result, err
}

// FindValues returns those of each app's hashes whose value a Secret retains or the sources' versions produce.
func (r *Resolver) FindValues(reader *snapshot.Reader, hashes map[string][]string) (map[string]document.Value, error) {
	store := r.newPass(reader).values
	err := store.require(hashes)
	if errors.Is(err, errValueNotFound) {
		err = nil
	}
	return store.found, err
}

func (p *pass) getRevisions() state.Revisions { return p.result.Baseline.Revisions }

func (p *pass) getLatest() state.Revision { return p.getRevisions().GetLatest() }

func (p *pass) warn(format string, args ...any) {
	p.result.Warnings = append(p.result.Warnings, fmt.Sprintf(format, args...))
}

// listSelectedApps returns the tenant's apps that the operation covers.
func (p *pass) listSelectedApps() []string {
	return slices.DeleteFunc(slices.Clone(p.snapshot.Apps), func(app string) bool { return !p.operation.Selects(app) })
}
