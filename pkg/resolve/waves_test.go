package resolve_test

import (
	"fmt"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

// syncInWave admits the current version of the shared source.
func syncInWave() step {
	return sync(func(f *fixture, op *operation.Operation) {
		op.Versions.Admitted = map[source.Ref]string{
			parseRef(shared): formatVersionID(shared, f.sources[shared].saveCount),
		}
	})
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
	useWaves := join(
		change(func(f *fixture) { f.tenant.Rollout = &config.Rollout{Wave: 1, WaveCount: 2} }),
		syncInWave(),
	)
	holdShared := join(useWaves, save(shared, "log.level=bad"), syncInWave(), rollBack(withTier(shared)))
	becomeNewTenant := change(func(f *fixture) {
		recorded, _ := f.readState()
		f.fleet, f.stateSecret, f.commits = append(f.fleet, recorded.State), nil, f.commits[:1]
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
		"a new tenant does not get a rejected version": {holdShared, becomeNewTenant, sync(), expectStableValues()},
	}, "immutable", "fixed names")
}
