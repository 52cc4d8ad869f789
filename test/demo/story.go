package main

// listChangeSteps onboards the tenant, then reviews and delivers one change.
func listChangeSteps(t tenant) []step {
	return []step{
		t.printTitle("1. One document, a Secret for each app"),
		t.writeDatabaseConfig,
		t.putPassword(initialPassword),
		t.create,
		t.printComment("tenant-a has 19 apps in Git, and one JSON document in Secrets Manager.",
			"sp-back takes its password from an RDS secret. The demo simulates Argo CD and the kubelet."),
		t.runTiersecret("sync tenant-a", 0, `19 created`, `pushed commit`),
		t.deploy,
		t.startPods,

		t.printTitle("2. Review a change, and deliver it"),
		t.printComment("Someone changes the database URL of sp-back. diff names the key, and never a value."),
		t.replaceInDocument("db_a", "db_c"),
		t.runTiersecret("diff tenant-a", 1, `~ sp-back`, `~ datasource\.pri\.jdbcUrl`, `1 of 19 apps will roll out`),
		t.assertWriteCount(0),
		t.printComment("sync creates a new immutable Secret and pushes two lines, so one app rolls out."),
		t.runTiersecret("sync tenant-a", 0, `sp-back`),
		t.runGit(
			"show --format=%s --shortstat --unified=0 origin/main",
			`^ 1 file changed, 2 insertions\(\+\), 2 deletions`,
			`^\+ +saas/tier-secret-hash`,
		),
		t.deploy,
		t.startPods,
	}
}

// listRollbackSteps delivers a bad value together with a rotation, and rolls back only the bad value. It runs after
// listChangeSteps.
func listRollbackSteps(t tenant) []step {
	return []step{
		t.printTitle("3. A bad value, and a rotation"),
		t.printComment(
			"RDS rotates the password, and the next URL has a typo. The pipeline delivers both.",
			"The new pod crashes. The old pods keep their own Secret.",
		),
		t.putPassword(rotatedPassword),
		t.replaceInDocument("db_c", "db_x"),
		t.runTiersecret("sync tenant-a", 0, `~ datasource\.pri\.jdbcUrl`, `~ datasource\.pri\.password`),
		t.deploy,
		t.crashNextPod("sp-back"),
		t.runTiersecret("status tenant-a", 1, `sp-back.*(?i:crash)`),

		t.printTitle("4. Roll back"),
		t.printComment("Only the URL goes back. The password stays current, because the database rejects the old one."),
		t.runTiersecret("rollback tenant-a", 0, `~ datasource\.pri\.jdbcUrl`, `a rollback to revision 2`),
		t.deploy,
		t.startPods,
		t.assertValueContains("sp-back", "db_c", rotatedPassword),

		t.printTitle("5. The rollback persists"),
		t.printComment(
			"The typo is still in Secrets Manager. Someone merges a new image, and the pipeline runs again.",
		),
		t.pushNewImage("mo-back"),
		t.runTiersecret("sync tenant-a", 0, `^hold: `, `19 unchanged`),
		t.assertWriteCount(0),
		t.printComment("Someone saves another key of the same document. That edit goes out, and the URL stays held."),
		t.replaceInDocument("appuser", "serviceuser"),
		t.runTiersecret("sync tenant-a", 0, `^hold: .*datasource\.pri\.jdbcUrl`, `~ datasource\.pri\.username`),
		t.deploy,
		t.startPods,
		t.assertValueContains("sp-back", "db_c", rotatedPassword, "serviceuser"),
		t.printComment("A corrected URL ends the hold."),
		t.replaceInDocument("db_x", "db_e"),
		t.runTiersecret("sync tenant-a", 0, `1 of 19 apps will roll out`),
		t.deploy,
		t.startPods,
		t.assertValueContains("sp-back", "db_e", rotatedPassword),
		t.runTiersecret("status tenant-a", 0),
	}
}

// listWaveSteps stops a bad shared value at the canary.
func listWaveSteps(f fleet) []step {
	return []step{
		f.printTitle("6. A bad shared value stops at the canary"),
		f.create,
		f.printComment(
			"Three more tenants share the document \"platform\", and tenant-b is their first wave. Someone saves an invalid pool size.",
		),
		f.setPoolSize(badPoolSize),
		f.simulateDuring(f.runTiersecret("sync --all", 2, `rolled back to revision 1`, `2 not started; 1 rolled back`)),
		f.printComment("The corrected value passes the canary, and reaches everyone."),
		f.setPoolSize("20"),
		f.simulateDuring(f.runTiersecret("sync --all", 0, `wave 2 of 2: 2 of 2 tenants passed`, `3 apps rolled out`)),
	}
}

// listCheckSteps stops another tenant's value before it is delivered. It runs after listWaveSteps.
func listCheckSteps(f fleet) []step {
	return []step{
		f.printTitle("7. Another tenant's URL is stopped"),
		f.printComment(
			"Someone pastes the database URL of tenant-d into the document of tenant-c.",
			"Its pods would start and pass every probe, so the edit is rejected before anything is written.",
		),
		f.putDatabaseURL("tenant-c", "tenant-d"),
		f.runTiersecret("sync tenant-c", 2, `datasource\.url named this tenant, and now names another one`),
		f.assertWriteCount(0),
		f.runTiersecret("compare --all", 0, `one value in tenant-c, tenant-d`),
		f.putDatabaseURL("tenant-c", "tenant-c"),
	}
}
