package resolve_test

import "testing"

func TestPinnedVersion(t *testing.T) {
	pinGoodURL := join(deliver(own, "db.url=bad"), syncPinned(own, 1))
	runScenarios(t, scenarios{
		"it lasts one run": {
			pinGoodURL, expectWarning("pinned for this run only", "run rollback"), expectValues(),
			sync(), expectStableValues("db.url=bad"),
		},
		"the suggested rollback keeps it":      {pinGoodURL, rollBack(), expectStableValues(), expectHeld("db.url")},
		"the rollback follows two pinned runs": {pinGoodURL, syncPinned(own, 1), rollBack(), expectStableValues()},
		"the rollback keeps a rotation": {
			deliver(own, "db.url=bad"), rotatePassword("p2"), syncPinned(own, 1), rollBack(),
			expectStableValues("db.password=p2"),
		},
		"the rollback holds no edit of another source": {
			deliver(own, "db.url=bad"), save(shared, "log.level=warn"), syncPinned(own, 1), rollBack(),
			expectStableValues("log.level=warn"),
		},
		"the rollback follows pinned runs that go back in steps": {
			deliver(own, "db.url=bad"), deliver(own, "mail.from=bad"), syncPinned(own, 2), syncPinned(own, 1),
			rollBack(), expectStableValues(),
		},
		"a shared source is pinned, and rolled back": {
			deliver(shared, "log.level=bad"), deliver(own, "mail.from=bob"), syncPinned(shared, 1), rollBack(),
			expectStableValues("mail.from=bob"),
		},
		"a rotating source is pinned for one run": {
			deliverPassword("p2"), syncPinned(rds, 1), expectValues(), sync(), expectStableValues("db.password=p2"),
		},
		"the suggested rollback keeps a pinned password": {
			deliverPassword("p2"), syncPinned(rds, 1), rollBack(), expectStableValues(),
		},
		"a rotation separates two pinned runs": {
			pinGoodURL, rotatePassword("p2"), syncPinned(own, 1), rollBack(), expectStableValues("db.password=p2"),
		},
		"a newer version is a change": {
			save(own, "db.url=bad"), save(own, "mail.from=bob"), syncPinned(own, 2), rollBack(), expectValues(),
			sync(), expectStableValues("mail.from=bob"),
		},
		"it does not end a hold": {
			holdBadURL(), syncPinned(own, 1), sync(), expectStableValues(), expectHeld("db.url"),
		},
		"the rejected version stays held": {holdBadURL(), syncPinned(own, 2), expectStableValues()},
		"a pin of another source keeps the hold": {
			deliver(shared, "log.level=warn"), holdBadURL(), syncPinned(shared, 1), expectValues(),
		},
		"an unknown version": {expectRejected(syncPinned(own, 9), "version not found")},
	})
}

func TestLostVersions(t *testing.T) {
	runScenarios(t, scenarios{
		"the held version has expired": {
			holdBadURL(), save(own, "mail.from=bob"), expireOwnVersions(), inspect(), diff(), sync(),
			expectStableValues("mail.from=bob"),
		},
		"a source is re-created with the rejected value": {
			holdBadURL(), deleteSource(own), save(own), inspect(), diff(), sync(), expectStableValues(),
		},
		"a source is re-created with a fix, under the rejected ID": {
			holdBadURL(), deleteSource(own), save(own), deliver(own, "db.url=fixed"),
			expectStableValues("db.url=fixed"),
		},
		"a source is re-created with a fix, under the earlier ID": {
			holdBadURL(), deleteSource(own), deliver(own, "db.url=fixed"), expectStableValues("db.url=fixed"),
		},
		"a rotating source is re-created": {
			deleteSource(rds), deliverPassword("p2"), expectRejected(rollBack(), "only a rotation"),
		},
	})
	runScenarios(t, scenarios{
		"a rollback after the earlier version expired": {
			deliver(own, "db.url=bad"), expireOwnVersions(), rollBack(), inspect(), expectStableValues(),
		},
		"a rollback of a re-creation": {deleteSource(own), holdBadURL(), inspect(), expectStableValues()},
		"a rollback of a re-created tier": {
			deleteSource(shared), save(shared, "log.level=bad"), deliver(own, "mail.from=bob"),
			rollBack(withTier(shared)), expectStableValues("mail.from=bob"),
		},
		"a rollback while no source can be read": {
			deliver(own, "db.url=bad"), denySource(shared), denySource(own), denySource(rds), rollBack(),
			expectValues(),
		},
	}, "immutable", "env")
	runScenarios(t, scenarios{
		"nothing retains the earlier value": {
			deliver(own, "db.url=bad"), expireOwnVersions(), expectRejected(rollBack(), "no Secret retains", "web"),
		},
		"the earlier ID has other content": {
			deleteSource(own), deliver(own, "db.url=bad"), expectRejected(rollBack(), "no Secret retains"),
		},
		"the earlier value cannot be read": {
			deliver(own, "db.url=bad"), denySource(own), expectRejected(rollBack(), "denied"),
		},
	}, "fixed names")
}
