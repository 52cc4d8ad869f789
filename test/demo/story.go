package main

// listChangeSteps onboards the tenant, then reviews and delivers one change.
func listChangeSteps(t tenant) []step {
	return []step{
		t.printTitle("1. One document, a Secret for each app"),
		t.create,
		t.printComment(
			"tenant-a has 19 apps in Git, and one JSON document in Secrets Manager. The demo simulates Argo CD and the kubelet.",
		),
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

// listRollbackSteps delivers a bad value, and rolls it back. It runs after listChangeSteps.
func listRollbackSteps(t tenant) []step {
	return []step{
		t.printTitle("3. A bad value"),
		t.printComment(
			"The next URL has a typo. The pipeline delivers it, and the new pod crashes. The old pods keep their own Secret.",
		),
		t.replaceInDocument("db_c", "db_x"),
		t.runTiersecret("sync tenant-a", 0, `sp-back`),
		t.deploy,
		t.crashNextPod("sp-back"),
		t.runTiersecret("status tenant-a", 1, `sp-back.*(?i:crash)`),

		t.printTitle("4. Roll back"),
		t.runTiersecret("rollback tenant-a", 0, `sp-back`, `a rollback to revision 2`),
		t.assertSameFiles("origin/main~2", "origin/main"),
		t.deploy,
		t.startPods,

		t.printTitle("5. The rollback persists"),
		t.printComment(
			"The typo is still in Secrets Manager. Someone merges a new image, and the pipeline runs again.",
		),
		t.pushNewImage("mo-back"),
		t.runTiersecret("sync tenant-a", 0, `^hold: `, `19 unchanged`),
		t.assertWriteCount(0),
		t.deploy,
		t.startPods,
		t.printComment("A corrected document releases the hold."),
		t.replaceInDocument("db_x", "db_e"),
		t.runTiersecret("sync tenant-a", 0, `1 of 19 apps will roll out`),
		t.deploy,
		t.startPods,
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
