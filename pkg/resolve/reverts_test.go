package resolve_test

import "testing"

func TestGitRevert(t *testing.T) {
	revertBadURL := join(deliver(own, "db.url=bad"), revertCommits(1))
	runScenarios(t, scenarios{
		"it is held": {
			revertBadURL, sync(), expectReportedHold("db.url from " + own), expectStableValues(), expectHashes(1),
		},
		"a diff plans the hold":            {revertBadURL, diff(), expectReportedHold("db.url from " + own)},
		"an inspection reports the hold":   {revertBadURL, inspect(), expectReportedHold("db.url from " + own)},
		"another source is saved after it": {revertBadURL, sync(), deliver(shared), deliver(rds), expectStableValues()},
		"an edit before the next sync": {
			revertBadURL, deliver(own, "mail.from=bob"), expectStableValues("mail.from=bob"),
		},
		"a rotation before the next sync": {revertBadURL, deliverPassword("p2"), expectStableValues("db.password=p2")},
		"a correction before the next sync": {
			revertBadURL, deliver(own, "db.url=fixed"), expectStableValues("db.url=fixed"), expectHeld(),
		},
		"a correction": {revertBadURL, sync(), deliver(own, "db.url=fixed"), expectStableValues("db.url=fixed")},
		"two commits": {
			deliver(own, "db.url=bad"), deliver(shared, "log.level=bad"), revertCommits(2), sync(),
			expectStableValues(), expectHeld("db.url", "log.level"),
		},
		"two commits, with a sync between the reverts": {
			deliver(own, "db.url=bad"), deliver(shared, "log.level=bad"), revertCommits(1), sync(),
			revertCommits(3), sync(), expectStableValues(),
		},
		"one app": {
			deliver(own, "db.url=bad"), revertCommits(1, "web"), sync(), expectStableValues("api:db.url=bad"),
		},
		"a sync of one app comes first": {revertBadURL, sync(withOnly("web")), sync(), expectStableValues()},
		"a commit with an edit and a rotation": {
			rotatePassword("p2"), revertBadURL, sync(), expectStableValues("db.password=p2"), expectHeld("db.url"),
		},
		"a commit with only a rotation": {
			deliverPassword("p2"), revertCommits(1), sync(), expectStableValues(), expectHeld("db.password"),
			deliverPassword("p3"), expectStableValues("db.password=p3"),
		},
		"an edit during a hold": {
			holdBadURL(), deliver(own, "mail.from=bad"), revertCommits(1), sync(), expectStableValues(),
		},
		"a correction is reverted": {
			holdBadURL(), deliver(own, "db.url=worse"), revertCommits(1), sync(), expectStableValues(),
		},
		"a rollback goes no further": {
			deliver(own, "mail.from=bob"), revertBadURL, rollBack(), expectStableValues("mail.from=bob"),
		},
		"a rollback of another key": {
			deliver(own, "mail.from=bob"), revertBadURL, rollBack(withKeys("mail")), expectStableValues(),
		},
		"a later edit is rolled back": {
			revertBadURL, deliver(own, "mail.from=bad"), rollBack(), expectStableValues(),
		},
		"an app is added before the next sync": {
			revertBadURL, setApps("api", "web", "new"), sync(), expectStableValues(),
		},
		"a value that was once rolled back, and then resumed": {
			deliver(own, "db.url=new"), rollBack(), resume(), sync(), revertBadURL, sync(),
			expectStableValues("db.url=new"),
		},
		"a revert of the rollback does not end the hold": {holdBadURL(), revertCommits(1), sync(), expectValues()},
		"a rotation during a hold": {
			holdBadURL(), deliverPassword("p2"), revertCommits(1), sync(), expectStableValues(),
			deliverPassword("p3"), expectStableValues("db.password=p3"),
		},
		"two commits, of which one is a rotation": {
			deliverPassword("p2"), deliver(own, "db.url=bad"), revertCommits(2), sync(),
			expectStableValues("db.password=p2"),
		},
		"a rollback restores the rotation that was reverted with an edit": {
			rotatePassword("p2"), revertBadURL, rollBack(), sync(), expectStableValues("db.password=p2"),
		},
		"a resumed change is reverted": {
			holdBadURL(), resume(), sync(), revertCommits(1), sync(), expectStableValues(),
		},
		"an app was added in the reverted commit": {
			setApps("api", "new", "web"), deliver(own, "db.url=bad"), revertCommits(1), sync(), expectStableValues(),
		},
		"the reverted Secrets are gone": {revertBadURL, deleteSecrets(), sync(), expectStableValues()},
	})
}
