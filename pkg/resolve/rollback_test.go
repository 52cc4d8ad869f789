package resolve_test

import (
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
)

func TestRollbackOfLatestChange(t *testing.T) {
	runScenarios(t, scenarios{
		"one key": {holdBadURL(), expectHashes(1), expectReportedHold("db.url from " + own), expectStableValues()},
		"an earlier edit stays": {
			deliver(own, "mail.from=bob"), holdBadURL(), expectStableValues("mail.from=bob"), expectHeld("db.url"),
		},
		"an earlier edit of the same key": {deliver(own, "db.url=new"), holdBadURL(), expectStableValues("db.url=new")},
		"two sources in one revision": {
			save(shared, "log.level=bad"), holdBadURL(), expectStableValues(), expectHeld("db.url", "log.level"),
		},
		"a removed override": {
			deliver(own, "log.level=warn"), deliver(own, "log="), rollBack(),
			expectReportedHold("log.level from " + own), expectStableValues("log.level=warn"),
		},
		"apps with different earlier values": {
			deliver(own, "_perApp.web.db.url=special"), deliver(own, "_perApp=", "db.url=bad"), rollBack(),
			expectStableValues("web:db.url=special"),
		},
		"a save without a change comes after it": {
			deliver(own, "db.url=bad"), deliver(shared), deliver(rds, "host=h2"), rollBack(), expectStableValues(),
		},
		"an edit during a hold": {
			holdBadURL(), deliver(own, "mail.from=bad"), rollBack(), expectStableValues(), expectHashes(1),
		},
		"a change that reached one app": {
			save(own, "db.url=bad"), sync(withOnly("web")), rollBack(), expectStableValues(),
		},
		"a change that reached the apps one by one": {
			save(own, "db.url=bad"), sync(withOnly("web")), sync(), rollBack(), expectStableValues("web:db.url=bad"),
		},
		"a change that reached one app, and then another edit": {
			save(own, "db.url=bad"), sync(withOnly("web")), rollBack(), deliver(own, "mail.from=bob"),
			expectStableValues("mail.from=bob"), deliver(own, "db.url=fixed"),
			expectStableValues("mail.from=bob", "db.url=fixed"),
		},
		"one app's rejected value is given to another on purpose": {
			deliver(own, "_perApp.web.db.url=new"), rollBack(), deliver(own, "_perApp.api.a=1"),
			expectStableValues("api:a=1"),
		},
		"a key is held for one app, and removed for another": {
			deliver(own, "_perApp.web.a=1", "_perApp.api.a=2"), deliver(own, "_perApp.web.a=", "_perApp.web.b=1"),
			rollBack(), deliver(own, "_perApp.api.c=1"), expectStableValues("web:a=1", "api:a=2", "api:c=1"),
		},
		"a dry run": {
			deliver(own, "db.url=bad"), expectNoWrite(rollBack(withMode(operation.ModeDryRun))),
			expectReportedHold("db.url from " + own),
		},
		"the first revision": {expectRejected(rollBack(), "revision 1 has no earlier revision")},
	})
}

func TestRepeatedRollback(t *testing.T) {
	twoChanges := join(deliver(own, "mail.from=bob"), deliver(shared, "log.level=bad"))
	table := scenarios{
		"after resume": {
			twoChanges, rollBack(), resume(), rollBack(), expectStableValues("mail.from=bob"), expectHeld("log.level"),
		},
		"after resume and sync": {
			twoChanges, rollBack(), resume(), sync(), rollBack(), expectStableValues("mail.from=bob"),
		},
		"with a key, after a plain one": {
			twoChanges, rollBack(), expectNoWrite(rollBack(withKeys("log"))), expectStableValues("mail.from=bob"),
		},
		"with a key, after another edit": {
			holdBadURL(), deliver(own, "mail.from=bob"), rollBack(withKeys("db.url")),
			expectStableValues("mail.from=bob"),
		},
		"with a key, after a correction and resume": {
			holdBadURL(), deliver(own, "db.url=good", "mail.from=bob"), rollBack(withKeys("db.url")),
			expectStableValues("mail.from=bob"),
		},
		"with a tier, after another edit": {
			twoChanges, rollBack(withTier(shared)), deliver(own, "db.url=new"), rollBack(withTier(shared)),
			expectStableValues("mail.from=bob", "db.url=new"),
		},
		"further back with a revision": {twoChanges, rollBack(), rollBack(withToRevision(1)), expectStableValues()},
	}
	for name, options := range map[string][]option{
		"plain":     nil,
		"key":       {withKeys("log.level")},
		"tier":      {withTier(shared)},
		"revision":  {withToRevision(2)},
		"monitored": {withMonitored(3)},
	} {
		table[name] = []step{
			twoChanges, rollBack(options...), expectNoWrite(rollBack(options...)), expectStableValues("mail.from=bob"),
		}
	}
	runScenarios(t, table)
}

func TestRollbackToRevision(t *testing.T) {
	runScenarios(t, scenarios{
		"several changes": {
			deliver(own, "mail.from=bob"), deliver(own, "db.url=bad"), deliver(shared, "log.level=bad"),
			rollBack(withToRevision(2)), expectStableValues("mail.from=bob"), expectHeld("db.url", "log.level"),
		},
		"one key that changed twice": {
			deliver(own, "db.url=bad"), deliver(own, "db.url=worse"), rollBack(withToRevision(1)), expectStableValues(),
		},
		"a key that changed and returned is not held": {
			deliver(own, "mail.from=bob"), deliver(own, "mail.from=alice", "db.url=bad"), rollBack(withToRevision(1)),
			expectStableValues(), expectHeld("db.url"),
		},
		"across an earlier rollback": {
			holdBadURL(), deliver(own, "mail.from=bob"), rollBack(withToRevision(1)), expectStableValues(),
		},
		"to a revision that was rolled back": {
			holdBadURL(), rollBack(withToRevision(2)), expectStableValues("db.url=bad"),
		},
		"to a rollback": {
			holdBadURL(), deliver(own, "db.url=worse"), rollBack(withToRevision(3)), expectStableValues(),
		},
		"a held key goes further back": {
			deliver(own, "db.url=new"), holdBadURL(), rollBack(withToRevision(1)), expectStableValues(),
			deliver(own, "db.url=fixed"), expectStableValues("db.url=fixed"),
		},
		"a key that became an object, and was edited": {
			deliver(own, "mail.from.name=bob"), deliver(own, "mail.from.name=eve"), rollBack(withToRevision(1)),
			expectStableValues(),
		},
		"an object that was removed, and became a scalar": {
			deliver(own, "mail="), deliver(own, "mail=off"), rollBack(withToRevision(1)), expectStableValues(),
		},
		"with a key": {
			deliver(own, "db.url=bad"), deliver(own, "db.url=worse", "mail.from=bob"),
			rollBack(withToRevision(1), withKeys("db.url")), expectStableValues("mail.from=bob"),
		},
		"the latest revision": {
			deliver(own, "db.url=bad"), expectRejected(rollBack(withToRevision(2)), "is the latest"),
		},
		"an unknown revision": {
			deliver(own, "db.url=bad"), deliver(own, "db.url=worse"),
			expectRejected(rollBack(withToRevision(9)), "revision 9 is not recorded", "the nearest: 2"),
		},
		"a revision that is no longer kept": {
			repeat(11, deliver(own, "db.url=a"), deliver(own, "db.url=b")),
			expectRejected(rollBack(withToRevision(1)), "4 to 23", "the nearest: 4"),
		},
	})
}

func TestRollbackOfKeys(t *testing.T) {
	twoKeys := deliver(own, "db.url=bad", "mail.from=bob")
	runScenarios(t, scenarios{
		"one key of a change": {twoKeys, rollBack(withKeys("db.url")), expectStableValues("mail.from=bob")},
		"a parent":            {twoKeys, rollBack(withKeys("mail")), expectStableValues("db.url=bad")},
		"another spelling":    {twoKeys, rollBack(withKeys("DB_URL")), expectStableValues("mail.from=bob")},
		"the keys one by one": {
			twoKeys, rollBack(withKeys("db.url")), rollBack(withKeys("mail.from")), expectStableValues(),
		},
		"a key of an older change": {
			deliver(own, "db.url=bad"), deliver(own, "mail.from=bob"), deliver(shared, "log.level=warn"),
			rollBack(withKeys("db.url")), expectStableValues("mail.from=bob", "log.level=warn"),
		},
		"only the key's latest change": {
			deliver(own, "db.url=new"), deliver(own, "db.url=bad"), rollBack(withKeys("db.url")),
			expectStableValues("db.url=new"),
		},
		"keys of different changes": {
			deliver(own, "db.url=bad"), deliver(shared, "log.level=warn"), deliver(own, "mail.from=bad"),
			rollBack(withKeys("db.url", "mail.from")), expectStableValues("log.level=warn"),
		},
		"an edit of the change's other key keeps the hold": {
			twoKeys, rollBack(withKeys("db.url")), deliver(own, "mail.from=eve"), expectStableValues("mail.from=eve"),
		},
		"a key that changed in each app at another time": {
			deliver(own, "_perApp.api.db.url=new"), deliver(own, "_perApp.web.db.url=bad"),
			rollBack(withKeys("db.url")), expectStableValues("api:db.url=new"),
		},
		"a removed key whose parent became a scalar later": {
			deliver(own, "mail.to=bob"), deliver(own, "mail.from="), deliver(own, "mail=off"),
			rollBack(withKeys("mail")), expectStableValues("mail.from=", "mail.to=bob"),
		},
		"a misspelled key": {
			twoKeys, expectRejected(rollBack(withKeys("db.ulr")), `"db.ulr" matches no key`, "db.url"),
		},
		"a prefix":         {twoKeys, expectRejected(rollBack(withKeys("db.u")), "matches no key")},
		"an unchanged key": {twoKeys, expectRejected(rollBack(withKeys("log.level")), "matches no key")},
		"one unknown key among two": {
			twoKeys, expectRejected(rollBack(withKeys("db.url", "mail.form")), "mail.form", "mail.from"),
		},
		"an unknown key with a tier": {
			deliver(shared, "log.level=bad"),
			expectRejected(rollBack(withTier(shared), withKeys("log.levl")), "log.level"),
		},
		"an unknown key with a revision": {
			twoKeys, expectRejected(rollBack(withToRevision(1), withKeys("db.ulr")), "db.url"),
		},
	})
}

func TestRollbackOfTier(t *testing.T) {
	runScenarios(t, scenarios{
		"a later edit of the tenant stays": {
			deliver(shared, "log.level=bad"), deliver(own, "mail.from=bob"), rollBack(withTier(shared)),
			expectReportedHold("log.level from " + shared), expectStableValues("mail.from=bob"),
		},
		"an edit in the same revision stays": {
			save(shared, "log.level=bad"), deliver(own, "mail.from=bob"), rollBack(withTier(shared)),
			expectStableValues("mail.from=bob"),
		},
		"a removal by each source in one revision": {
			save(shared, "pool="), deliver(own, "mail="), rollBack(withTier(shared)), expectStableValues("mail="),
		},
		"an override is removed in the same revision": {
			deliver(own, "pool.size=big"), save(shared, "log.level=bad"), deliver(own, "pool="),
			rollBack(withTier(shared)), expectStableValues(),
		},
		"a later override stays": {
			deliver(shared, "log.level=bad", "pool.size=bad"), deliver(own, "log.level=warn"),
			rollBack(withTier(shared)), expectStableValues("log.level=warn"),
		},
		"only its latest change": {
			deliver(shared, "pool.size=big"), deliver(shared, "log.level=bad"), rollBack(withTier(shared)),
			expectStableValues("pool.size=big"),
		},
		"a later rotation stays": {
			deliver(shared, "log.level=bad"), deliverPassword("p2"), rollBack(withTier(shared)),
			expectStableValues("db.password=p2"),
		},
		"with a key": {
			deliver(shared, "log.level=bad", "pool.size=big"), rollBack(withTier(shared), withKeys("log")),
			expectStableValues("pool.size=big"),
		},
		"the rest, after a key": {
			deliver(shared, "log.level=bad", "pool.size=bad"), rollBack(withKeys("log")), rollBack(withTier(shared)),
			expectStableValues(),
		},
		"each source of one revision": {
			save(shared, "log.level=bad"), deliver(own, "db.url=bad"), rollBack(withTier(own)),
			expectValues("log.level=bad"), rollBack(withTier(shared)), expectStableValues(),
		},
		"during a hold of the tenant": {
			holdBadURL(), deliver(shared, "log.level=bad"), rollBack(withTier(shared)), expectStableValues(),
		},
	})
}

func TestRollbackOfMonitoredRevision(t *testing.T) {
	runScenarios(t, scenarios{
		"an earlier edit stays": {
			deliver(own, "mail.from=bob"), deliver(own, "db.url=bad"), rollBack(withMonitored(3)),
			expectStableValues("mail.from=bob"),
		},
		"later edits stay": {
			deliver(shared, "log.level=bad"), deliver(own, "mail.from=bob"), deliverPassword("p2"),
			rollBack(withMonitored(2)), expectStableValues("mail.from=bob", "db.password=p2"),
		},
		"a correction stays": {
			deliver(own, "db.url=bad"), deliver(own, "db.url=fixed"),
			expectRejected(rollBack(withMonitored(2)), "revision 2"), expectStableValues("db.url=fixed"),
		},
		"someone has rolled it back, and another edit followed": {
			holdBadURL(), deliver(own, "mail.from=bob"), expectNoWrite(rollBack(withMonitored(2))),
		},
		"two revisions": {
			deliver(shared, "log.level=bad"), deliver(own, "mail.from=bob"), deliver(shared, "pool.size=bad"),
			rollBack(withMonitored(2, 4)), expectStableValues("mail.from=bob"),
		},
		"someone has rolled back a part of it": {
			deliver(own, "db.url=bad", "mail.from=bad"), rollBack(withKeys("mail")), rollBack(withMonitored(2)),
			expectStableValues(),
		},
	})
}

func TestRollbackReadsNoSourceWhileSecretsAreRetained(t *testing.T) {
	changes := join(deliver(shared, "log.level=bad"), deliverPassword("p2"), deliver(own, "db.url=bad"))
	table := scenarios{}
	for name, testCase := range map[string]struct {
		options  []option
		expected []string
	}{
		"plain":        {nil, []string{"log.level=bad", "db.password=p2"}},
		"key":          {[]option{withKeys("log")}, []string{"db.url=bad", "db.password=p2"}},
		"rotating key": {[]option{withKeys("db.password")}, []string{"log.level=bad", "db.url=bad"}},
		"tier":         {[]option{withTier(shared)}, []string{"db.url=bad", "db.password=p2"}},
		"revision":     {[]option{withToRevision(1)}, []string{"db.password=p2"}},
	} {
		table[name] = []step{
			changes, rollBack(testCase.options...), expectNoSourceRead(), expectValues(testCase.expected...),
			sync(), expectNoSourceRead(),
		}
	}
	runScenarios(t, table, "immutable", "env", "file")
}
