package resolve_test

import "testing"

func TestInterruptedRun(t *testing.T) {
	for name, interruption := range map[string]stage{
		"after the Secrets":       stageSecrets,
		"after the pending state": stagePendingState,
		"after the commit":        stageCommit,
	} {
		interrupt := change(func(f *fixture) { f.interruption = interruption })
		t.Run(name, func(t *testing.T) {
			runScenarios(t, scenarios{
				"a rerun completes a sync": {
					interrupt, deliver(own, "db.url=new"), sync(), expectStableValues("db.url=new"),
				},
				"a rerun completes a rollback": {
					deliver(own, "mail.from=bob"), deliver(own, "db.url=bad"), interrupt, rollBack(), rollBack(),
					expectStableValues("mail.from=bob"),
				},
				"a rerun completes a rollback of a key": {
					deliver(own, "db.url=bad", "mail.from=bob"), interrupt, rollBack(withKeys("db")),
					rollBack(withKeys("db")), expectStableValues("mail.from=bob"),
				},
				"a rerun completes a rollback of a tier": {
					deliver(shared, "log.level=bad"), deliver(own, "mail.from=bob"), interrupt,
					rollBack(withTier(shared)), rollBack(withTier(shared)), expectStableValues("mail.from=bob"),
				},
				"a completed sync is rolled back as one change": {
					deliver(own, "mail.from=bob"), interrupt, deliver(own, "db.url=bad"), sync(), rollBack(),
					expectStableValues("mail.from=bob"),
				},
				"a rotation precedes the rerun": {
					interrupt, deliver(own, "db.url=bad"), deliverPassword("p2"), rollBack(withToRevision(1)),
					expectStableValues("db.password=p2"),
				},
				"an interrupted rotation is not rolled back": {
					interrupt, deliverPassword("p2"), holdBadURL(), expectStableValues("db.password=p2"),
				},
				"a hold outlasts it": {
					holdBadURL(), interrupt, deliver(own, "mail.from=bob"), sync(), expectStableValues("mail.from=bob"),
				},
				"a correction": {
					holdBadURL(), interrupt, deliver(own, "db.url=fixed"), sync(), expectStableValues("db.url=fixed"),
				},
				"a Git revert outlasts it": {
					deliver(own, "db.url=bad"), revertCommits(1), interrupt, deliver(own, "mail.from=bob"), sync(),
					expectStableValues("mail.from=bob"),
				},
			}, "immutable", "fixed names")
		})
	}
}
