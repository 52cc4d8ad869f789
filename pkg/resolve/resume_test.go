package resolve_test

import "testing"

func TestResume(t *testing.T) {
	holdTwoKeys := join(deliver(own, "db.url=bad", "mail.from=bob"), rollBack())
	holdTwoChanges := join(holdBadURL(), deliver(shared, "log.level=bad"), rollBack())
	revertTwoKeys := join(deliver(own, "db.url=bad", "mail.from=bob"), revertCommits(1))
	runScenarios(t, scenarios{
		"it delivers nothing and reads no source": {
			holdBadURL(), resume(), expectNoSourceRead(), expectValues(), expectHeld(),
		},
		"all holds":     {holdTwoChanges, resume(), sync(), expectStableValues("db.url=bad", "log.level=bad")},
		"no hold":       {expectNoWrite(resume())},
		"a second time": {holdBadURL(), resume(), expectNoWrite(resume())},
		"one of two holds": {
			holdTwoChanges, resume(withKeys("log")), sync(), expectStableValues("log.level=bad"), expectHeld("db.url"),
		},
		"one key of a hold": {
			holdTwoKeys, resume(withKeys("mail.from")), sync(), expectStableValues("mail.from=bob"),
			deliver(own, "mail.from=eve"), expectStableValues("mail.from=eve"),
		},
		"a variable's name": {holdTwoKeys, resume(withKeys("MAIL_FROM")), sync(), expectStableValues("mail.from=bob")},
		"a resumed key is rolled back again": {
			holdTwoKeys, resume(withKeys("mail")), sync(), rollBack(), expectStableValues(),
		},
		"a recorded Git revert": {
			revertTwoKeys, sync(), resume(), sync(), expectStableValues("db.url=bad", "mail.from=bob"),
		},
		"a Git revert that no run has seen": {
			revertTwoKeys, resume(), sync(), expectStableValues("db.url=bad", "mail.from=bob"),
		},
		"one key of a Git revert that no run has seen": {
			revertTwoKeys, resume(withKeys("mail")), sync(), expectStableValues("mail.from=bob"),
		},
		"every key of a Git revert that no run has seen": {
			revertTwoKeys, resume(withKeys("mail", "db")), sync(), expectStableValues("db.url=bad", "mail.from=bob"),
		},
		"a misspelled key": {holdTwoKeys, expectRejected(resume(withKeys("db.ulr")), "matches no held key", "db.url")},
		"a key that is not held": {
			holdTwoKeys, expectRejected(resume(withKeys("db.url", "log.level")), `"log.level" matches no held key`),
		},
		"no state": {deleteNamespace(), expectRejected(resume(), "no recorded revisions")},
	})
}
