package resolve_test

import (
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
)

func TestEverythingSharedWaitsForItsWave(t *testing.T) {
	const extra = "aws-sm://extra"
	addSharedTier := join(save(extra, "cache=on"), addTier(extra), configureTier(extra, func(tier *config.Tier) {
		tier.Shared = true
	}))
	changeMap := configureTier(rds, func(tier *config.Tier) {
		tier.Map = document.KeyMap{"db.password": "password", "db.secret": "password"}
	})
	shareRotatingSource := join(configureTier(rds, func(tier *config.Tier) { tier.Shared = true }), useWaves())
	runScenarios(t, scenarios{
		"a new tier": {
			useWaves(), addSharedTier, deliver(own, "mail.from=bob"), expectWarning("cache", "only in waves"),
			expectStableValues("mail.from=bob"), syncInWave(), expectStableValues("mail.from=bob", "cache=on"),
		},
		"a map, while its source rotates": {
			useWaves(), changeMap, sync(), expectStableValues(), deliverPassword("p2"),
			expectStableValues("db.password=p2"), syncInWave(), expectStableValues("db.password=p2", "db.secret=p2"),
		},
		"a format": {
			setFormat(naming.FormatSpringJSON), reconfigure(), useWaves(),
			setFormat(naming.FormatEnv), deliver(own, "mail.from=bob"), expectFormat(naming.FormatSpringJSON),
			expectStableValues("mail.from=bob"), syncInWave(), expectFormat(naming.FormatEnv),
		},
		"a re-created source": {
			useWaves(), deleteSource(shared), save(shared, "log.level=warn"), sync(), expectStableValues(),
			syncInWave(), expectStableValues("log.level=warn"),
		},
		"--only": {
			useWaves(), save(shared, "log.level=warn"), syncInWave(withOnly("api")),
			sync(), expectWarning("only in waves"),
		},
		"an invalid shared document": {
			useWaves(), saveText(shared, "{"), deliver(own, "mail.from=bob"), expectStableValues("mail.from=bob"),
		},
		"a change that was saved after the admission": {
			useWaves(), save(shared, "log.level=warn"),
			syncInWave(func(_ *fixture, op *operation.Operation) { op.Admission.Fingerprints = map[string]bool{} }),
			expectStableValues(),
		},
		"a shared rotation, only in a run in waves": {
			shareRotatingSource, rotatePassword("p2"), sync(withStage(operation.StageOwn)), expectValues(),
			sync(), expectStableValues("db.password=p2"),
		},
	})
}

func TestRollbackInAnotherTenantBarsTheChange(t *testing.T) {
	reject := join(useWaves(), save(shared, "log.level=bad", "pool.size=big"), rejectInCanary())
	changeMap := configureTier(rds, func(tier *config.Tier) {
		tier.Map = document.KeyMap{"db.password": "password", "db.secret": "password"}
	})
	runScenarios(t, scenarios{
		"its version": {reject, syncInWave(), expectStableValues()},
		"but no other key of a later version": {
			reject, save(shared, "cache=on"), syncInWave(), expectStableValues("cache=on"),
			deliver(own, "mail.from=bob"), syncInWave(), expectStableValues("cache=on", "mail.from=bob"),
		},
		"until one of its keys is edited": {
			reject, save(shared, "log.level=warn"), syncInWave(), expectStableValues("log.level=warn", "pool.size=big"),
		},
		"a map, whose content differs in each tenant": {
			useWaves(), changeMap, rejectInCanary(), rotatePassword("p2"), syncInWave(),
			expectStableValues("db.password=p2"),
		},
	})
}
