package resolve_test

import (
	"errors"
	"maps"
	"slices"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/resolve"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// step is an action or an expectation. An error fails the scenario.
type step func(*fixture) error

// scenarios has lists of steps by name. Each starts after a first sync, as revision 1, of initialLeaves.
type scenarios map[string][]step

// initialLeaves is the value of both apps in revision 1.
var initialLeaves = []string{"log.level=info", "pool.size=small", "db.url=good", "mail.from=alice", "db.password=p1"}

// variants change the config before the first sync. With fixed names, no Secret retains an earlier value.
var variants = map[string]step{
	"immutable":   change(func(*fixture) {}),
	"fixed names": change(func(f *fixture) { f.tenant.Immutable = false }),
	"env":         setFormat(naming.FormatEnv),
	"file":        setFormat(naming.FormatFile),
}

// runScenarios runs each scenario in the named variants, or in all but "file", whose value is that of "immutable".
func runScenarios(t *testing.T, table scenarios, variantNames ...string) {
	t.Helper()
	if len(variantNames) == 0 {
		variantNames = []string{"immutable", "fixed names", "env"}
	}
	for name, steps := range table {
		for _, variantName := range variantNames {
			t.Run(name+"/"+variantName, func(t *testing.T) {
				setUp := join(variants[variantName], deliverInitialLeaves())
				f := newFixture()
				for index, next := range slices.Concat([]step{setUp}, steps) { // the scenario's steps count from 1
					err := next(f)
					if err = errors.Join(err, f.leakErr); err != nil {
						t.Fatalf("step %d: %v (hint: %s)", index, err, usererror.GetHint(err))
					}
				}
			})
		}
	}
}

func deliverInitialLeaves() step {
	return join(
		save(shared, "log.level=info", "pool.size=small"),
		save(own, "db.url=good", "mail.from=alice"),
		save(rds, "password=p1", "host=h1"),
		sync(),
	)
}

// join runs steps up to the first error.
func join(steps ...step) step {
	return func(f *fixture) error {
		for _, next := range steps {
			if err := next(f); err != nil {
				return err
			}
		}
		return nil
	}
}

// change makes a step of an action that cannot fail.
func change(action func(*fixture)) step {
	return func(f *fixture) error {
		action(f)
		return nil
	}
}

// option stands for a flag of a command.
type option func(*fixture, *operation.Operation)

func withKeys(keys ...string) option {
	return func(_ *fixture, op *operation.Operation) { op.Changes.Keys = keys }
}

func withToRevision(number int) option {
	return func(_ *fixture, op *operation.Operation) { op.Changes.AfterRevision = number }
}

// withMonitored selects revisions as an automatic rollback does.
func withMonitored(numbers ...int) option {
	return func(_ *fixture, op *operation.Operation) { op.Changes.Revisions = numbers }
}

// withTier selects the latest change of the source.
func withTier(url string) option {
	return func(f *fixture, op *operation.Operation) {
		recorded, _ := f.readState()
		op.Changes.Tier = resolve.FindLatestChange(map[string]state.Revisions{"t": recorded.Revisions}, url).Version
	}
}

func withOnly(apps ...string) option {
	return func(_ *fixture, op *operation.Operation) { op.Only = apps }
}

func withLifted(guards ...operation.Guard) option {
	return func(_ *fixture, op *operation.Operation) { op.LiftedGuards = guards }
}

func withMode(mode operation.Mode) option {
	return func(_ *fixture, op *operation.Operation) { op.Mode = mode }
}

func runCommand(kind operation.Kind, options ...option) step {
	return func(f *fixture) error {
		op := operation.Operation{Kind: kind}
		for _, apply := range options {
			apply(f, &op)
		}
		return f.run(op, (*resolve.Resolver).Resolve)
	}
}

func sync(options ...option) step     { return runCommand(operation.Sync, options...) }
func rollBack(options ...option) step { return runCommand(operation.Rollback, options...) }
func resume(options ...option) step   { return runCommand(operation.Resume, options...) }
func restore(options ...option) step  { return runCommand(operation.Restore, options...) }
func reconfigure() step               { return sync(withLifted(operation.GuardConfig)) }
func diff() step                      { return sync(withMode(operation.ModePreview)) }
func inspect() step                   { return runCommand(operation.Inspect, withMode(operation.ModePreview)) }

// syncRotations is what follows a sync whose edits were rejected.
func syncRotations() step {
	return func(f *fixture) error {
		return f.run(operation.Operation{Kind: operation.Apply}, (*resolve.Resolver).ResolveRotations)
	}
}

// syncPinned is sync with --version-id, for the source's save with the number.
func syncPinned(url string, number int) step {
	return func(f *fixture) error {
		configured := slices.Clone(f.tenant.Tiers)
		defer func() { f.tenant.Tiers = configured }()
		return join(configureTier(url, func(tier *config.Tier) {
			tier.Ref.Version, tier.PinnedForRun = formatVersionID(url, number), true
		}), sync())(f)
	}
}

// deliver saves a source and syncs, which makes one revision.
func deliver(url string, assignments ...string) step { return join(save(url, assignments...), sync()) }

func deliverPassword(password string) step { return join(rotatePassword(password), sync()) }

// holdBadURL delivers db.url=bad, and rolls it back. That makes two revisions.
func holdBadURL() step { return join(deliver(own, "db.url=bad"), rollBack()) }

// revertCommits is git revert of the newest commits, for the apps or for all.
func revertCommits(commitCount int, apps ...string) step {
	return change(func(f *fixture) {
		injections, earlier := maps.Clone(f.getDelivered()), f.commits[len(f.commits)-1-commitCount].injections
		for app := range injections {
			if len(apps) == 0 || slices.Contains(apps, app) {
				injections[app] = earlier[app]
			}
		}
		f.addCommit(injections)
	})
}

func setApps(apps ...string) step {
	return change(func(f *fixture) { f.tenant.Apps = slices.Sorted(slices.Values(apps)) })
}

func setFormat(format naming.Format) step {
	mountPaths := map[naming.Format]string{naming.FormatFile: "/config/application.json"}
	return change(func(f *fixture) {
		f.tenant.Formats = naming.Formats{Default: naming.AppFormat{Format: format, MountPath: mountPaths[format]}}
	})
}

// addTier makes the source the highest tier.
func addTier(url string) step {
	return change(func(f *fixture) { f.tenant.Tiers = append(f.tenant.Tiers, newTier(url)) })
}

func removeTier(url string) step {
	return change(func(f *fixture) {
		f.tenant.Tiers = slices.DeleteFunc(
			f.tenant.Tiers,
			func(tier config.Tier) bool { return tier.Ref.String() == url },
		)
	})
}

func configureTier(url string, configure func(*config.Tier)) step {
	return change(func(f *fixture) {
		index := slices.IndexFunc(f.tenant.Tiers, func(tier config.Tier) bool { return tier.Ref.String() == url })
		configure(&f.tenant.Tiers[index])
	})
}

func setRotates(url string, rotates bool) step {
	return configureTier(url, func(tier *config.Tier) { tier.Rotates = rotates })
}

func deleteState() step { return change(func(f *fixture) { f.stateSecret = nil }) }

func corruptState() step {
	return change(func(f *fixture) { f.stateSecret.Data = nil })
}

func backUpState() step { return change(func(f *fixture) { f.stateBackup = f.stateSecret }) }

func restoreStateBackup() step {
	return change(func(f *fixture) { f.stateSecret = f.stateBackup })
}

// deleteSecrets deletes the apps' Secrets, and not the state.
func deleteSecrets() step { return change(func(f *fixture) { clear(f.secrets) }) }

func deleteNamespace() step { return join(deleteSecrets(), deleteState()) }

func repeat(count int, steps ...step) step { return join(slices.Repeat(steps, count)...) }
