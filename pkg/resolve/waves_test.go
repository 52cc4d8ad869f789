package resolve_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
)

func withStage(stage operation.Stage) option {
	return func(_ *fixture, op *operation.Operation) { op.Admission.Stage = stage }
}

// syncInWave admits every shared change.
func syncInWave(options ...option) step {
	return sync(append(options, withStage(operation.StageShared))...)
}

func useWaves() step {
	return join(change(func(f *fixture) { f.tenant.Wave = &config.Wave{Number: 1, Count: 2} }), syncInWave())
}

// addToFleet makes the tenant's holds and progress those of another tenant.
func addToFleet(f *fixture) {
	recorded, _ := f.readState()
	member := snapshot.FleetMember{Tenant: "canary", Holds: recorded.Holds, Progress: recorded.Progress}
	f.fleet.Members = append(f.fleet.Members, member)
}

// rejectInCanary has another tenant receive the shared changes and roll them back.
func rejectInCanary() step {
	return func(f *fixture) error {
		canary := *f
		canary.secrets, canary.commits = maps.Clone(f.secrets), slices.Clone(f.commits)
		err := join(syncInWave(), rollBack(), change(addToFleet))(&canary)
		f.fleet = canary.fleet
		return err
	}
}

// expectBarred expects whether the tenant's holds bar the shared source's current version for other tenants.
func expectBarred(expected bool) step {
	return func(f *fixture) error {
		recorded, err := f.readState()
		if _, isBarred := recorded.Holds.FindRejecting(f.readTiers()[0].Version); isBarred != expected {
			return fmt.Errorf("the current version is barred: %t, expected %t", isBarred, expected)
		}
		return err
	}
}

func TestSharedSourceWithWaves(t *testing.T) {
	useWaves := useWaves()
	holdShared := join(useWaves, save(shared, "log.level=bad"), syncInWave(), rollBack(withTier(shared)))
	becomeNewTenant := change(func(f *fixture) {
		addToFleet(f)
		f.stateSecret, f.commits = nil, f.commits[:1]
		clear(f.secrets)
	})
	runScenarios(t, scenarios{
		"only a wave advances it": {
			useWaves, save(shared, "log.level=warn"), deliver(own, "mail.from=bob"), expectWarning("only in waves"),
			expectValues("mail.from=bob"), syncInWave(), expectStableValues("mail.from=bob", "log.level=warn"),
		},
		"a rollback bars its version": {holdShared, expectBarred(true), syncInWave(), expectStableValues()},
		"edits and rotations go out during the hold": {
			holdShared, rotatePassword("p2"), deliver(own, "mail.from=bob"),
			expectStableValues("mail.from=bob", "db.password=p2"), expectBarred(true),
		},
		"a correction waits for a wave": {
			holdShared, deliver(shared, "log.level=warn"), expectValues(), syncInWave(),
			expectStableValues("log.level=warn"), expectBarred(false),
		},
		"a later version with the rejected value is barred": {
			holdShared, save(shared, "pool.size=big"), syncInWave(), expectStableValues("pool.size=big"),
			expectBarred(true),
		},
		"resume waits for a wave": {
			holdShared, resume(), sync(), expectValues(), syncInWave(), expectStableValues("log.level=bad"),
		},
		"a rollback of the tenant's edit bars nothing": {
			useWaves, save(shared, "log.level=warn"), syncInWave(), holdBadURL(), expectBarred(false),
		},
		"restore bars no pending version": {
			useWaves, save(shared, "log.level=warn"), deleteNamespace(), restore(), expectBarred(false),
			expectStableValues(), syncInWave(), expectStableValues("log.level=warn"),
		},
		"a new tenant gets the fleet's version": {
			useWaves, save(shared, "log.level=warn"), becomeNewTenant, sync(), expectStableValues(),
		},
		"a new tenant is rejected if the fleet cannot be read": {
			holdShared, becomeNewTenant,
			change(func(f *fixture) { f.fleet = snapshot.Fleet{Err: errors.New("forbidden")} }),
			expectRejected(sync(), "is new", "forbidden"),
		},
		"a new tenant does not get a rejected version in its wave": {
			holdShared, becomeNewTenant, syncInWave(), expectValues(),
		},
		"a new tenant does not get a rejected version": {holdShared, becomeNewTenant, sync(), expectStableValues()},
	}, "immutable", "fixed names")
}
