package resolve_test

import "testing"

func TestLostState(t *testing.T) {
	for name, lose := range map[string]step{
		"deleted": deleteState(),
		"corrupt": corruptState(),
		"backup":  restoreStateBackup(),
	} {
		t.Run(name, func(t *testing.T) {
			twoEdits := join(backUpState(), deliver(own, "mail.from=eve"), deliver(own, "mail.from=bob"))
			runScenarios(t, scenarios{
				"the values stay": {twoEdits, lose, expectStableValues("mail.from=bob"), expectHashes(3), expectHeld()},
				"an edit goes out": {
					twoEdits, lose, deliver(own, "db.url=new"), expectStableValues("mail.from=bob", "db.url=new"),
				},
				"a rollback is rejected": {twoEdits, lose, expectRejected(rollBack(), "no recorded revisions")},
				"the next change is rolled back": {
					twoEdits, lose, rotatePassword("p2"), holdBadURL(),
					expectStableValues("mail.from=bob", "db.password=p2"),
				},
				"a hold is inferred": {backUpState(), holdBadURL(), lose, expectStableValues(), expectHeld("db.url")},
				"a hold is inferred after other edits": {
					backUpState(), holdBadURL(), deliver(own, "mail.from=bob"), lose,
					expectStableValues("mail.from=bob"),
				},
				"an inferred hold ends on a correction": {
					backUpState(), holdBadURL(), lose, sync(), deliver(own, "db.url=fixed"),
					expectStableValues("db.url=fixed"),
				},
				"a rotation goes out": {
					twoEdits, lose, deliverPassword("p2"), expectStableValues("mail.from=bob", "db.password=p2"),
					expectRejected(rollBack(), "only a rotation"),
				},
			})
		})
	}
}

func TestLostSecrets(t *testing.T) {
	runScenarios(t, scenarios{
		"sync writes them again": {deleteSecrets(), sync(), expectStableValues(), expectHashes(1)},
		"a held value is found in the sources": {
			holdBadURL(), deliver(own, "mail.from=bob"), deliverPassword("p2"), deleteSecrets(), sync(),
			expectStableValues("mail.from=bob", "db.password=p2"),
		},
		"a rollback finds both values in the sources": {
			rotatePassword("p2"), deliver(own, "db.url=bad"), deleteSecrets(), rollBack(),
			expectStableValues("db.password=p2"),
		},
		"a rollback of an edit that replaced them keeps the rotation": {
			deleteSecrets(), rotatePassword("p2"), holdBadURL(), expectStableValues("db.password=p2"),
		},
		"the namespace is lost": {deleteNamespace(), expectRejected(sync(), "restore")},
	})
	runScenarios(t, scenarios{
		"a held value that nothing retains": {
			holdBadURL(), expireOwnVersions(), deleteSecrets(), expectRejected(sync(), "no Secret retains"),
			inspect(), expectWarning("no Secret retains"), deliver(own, "db.url=fixed"),
			expectStableValues("db.url=fixed"),
		},
	}, "immutable")
}
