package resolve_test

import "testing"

func TestHoldPersists(t *testing.T) {
	runScenarios(t, scenarios{
		"an idle sync":             {holdBadURL(), expectNoWrite(sync()), expectValues(), expectHashes(1)},
		"a save of the same bytes": {holdBadURL(), deliver(own), expectStableValues(), expectHeld("db.url")},
		"a save of another source": {holdBadURL(), deliver(shared), expectStableValues(), expectHeld("db.url")},
		"an edit of another key": {
			holdBadURL(), deliver(own, "mail.from=bob"),
			expectStableValues("mail.from=bob"), expectReportedHold("db.url from " + own),
		},
		"an edit that was saved before the rollback": {
			deliver(own, "db.url=bad"), save(own, "mail.from=bob"), rollBack(), expectValues(),
			sync(), expectStableValues("mail.from=bob"),
		},
		"an edit of a shared source": {
			holdBadURL(), deliver(shared, "log.level=debug"), expectStableValues("log.level=debug"),
		},
		"a new sibling key":    {holdBadURL(), deliver(own, "db.user=app"), expectStableValues("db.user=app")},
		"a removed key":        {holdBadURL(), deliver(own, "mail="), expectStableValues("mail=")},
		"an unmapped key":      {holdBadURL(), deliver(rds, "host=h2"), expectStableValues()},
		"an overridden source": {holdBadURL(), deliver(shared, "db.url=other"), expectStableValues()},
		"the rejected value moves to another source": {
			holdBadURL(), save(shared, "db.url=bad"), deliver(own, "db.url="), expectStableValues(),
		},
		"an edit that is undone before a sync": {
			holdBadURL(), save(own, "db.url=fixed"), deliver(own, "db.url=bad"), expectStableValues(),
		},
		"a held addition": {
			deliver(own, "cache.ttl=bad"), rollBack(), deliver(own, "mail.from=bob"),
			expectStableValues("mail.from=bob"),
		},
		"a held addition gets a sibling": {
			deliver(own, "cache.ttl=bad"), rollBack(), deliver(own, "cache.size=big"),
			expectStableValues("cache.size=big"),
		},
		"a held removal": {
			deliver(own, "mail="), rollBack(), deliver(own, "db.url=new"), expectStableValues("db.url=new"),
		},
		"a held removal gets a sibling": {
			deliver(own, "mail="), rollBack(), deliver(own, "mail.to=bob"), expectStableValues("mail.to=bob"),
		},
		"an object that became a scalar": {
			deliver(own, "mail=off"), rollBack(), expectValues(), deliver(own, "db.url=new"),
			expectStableValues("db.url=new"),
		},
		"a scalar that became an object": {
			deliver(own, "mail.from.name=bob"), rollBack(), deliver(own, "db.url=new"),
			expectStableValues("db.url=new"),
		},
		"an override of one app": {
			deliver(own, "_perApp.web.db.url=bad"), rollBack(), deliver(own, "mail.from=bob"),
			expectStableValues("mail.from=bob"),
		},
		"the other app's key is edited": {
			deliver(own, "_perApp.web.db.url=bad"), rollBack(), deliver(own, "db.url=new"),
			expectStableValues("api:db.url=new"),
		},
		"a sync of one app": {
			holdBadURL(), save(own, "mail.from=bob"), sync(withOnly("web")), expectValues("web:mail.from=bob"),
			sync(), expectStableValues("mail.from=bob"),
		},
		"more revisions than the state keeps": {
			holdBadURL(),
			repeat(12, deliver(own, "mail.from=bob"), deliverPassword("p2"), deliver(own, "mail.from=eve")),
			expectStableValues("mail.from=eve", "db.password=p2"),
		},
		"a diff of a correction": {
			holdBadURL(), save(own, "db.url=fixed"), diff(), deliver(own, "db.url=bad"), expectStableValues(),
		},
	})
}

func TestHoldEndsOnEdit(t *testing.T) {
	runScenarios(t, scenarios{
		"a correction": {
			holdBadURL(), deliver(own, "db.url=fixed"), expectStableValues("db.url=fixed"), expectHeld(),
		},
		"a removal":         {holdBadURL(), deliver(own, "db.url="), expectStableValues("db.url="), expectHeld()},
		"the earlier value": {holdBadURL(), deliver(own, "db.url=good"), expectHeld(), expectHashes(1)},
		"a replaced parent": {
			deliver(own, "mail.from=bad"), rollBack(), deliver(own, "mail=off"), expectValues("mail=off"),
		},
		"the key gains keys": {holdBadURL(), deliver(own, "db.url.host=new"), expectStableValues("db.url.host=new")},
		"the rejected value is saved again after a correction": {
			holdBadURL(), deliver(own, "db.url=good"), deliver(own, "db.url=bad"), expectStableValues("db.url=bad"),
		},
		"an override in a higher tier": {
			deliver(shared, "log.level=bad"), rollBack(), deliver(own, "log.level=warn"),
			expectStableValues("log.level=warn"), expectHeld(),
		},
		"one of five keys": {
			deliver(own, "a=1", "b=2", "c=typo", "d=4", "e=5"), rollBack(), expectHeld("a", "b", "c", "d", "e"),
			deliver(own, "c=3"), expectWarning("c was edited", "a, b, d"),
			expectStableValues("a=1", "b=2", "c=3", "d=4", "e=5"), expectHeld(),
		},
		"a misspelled key is renamed": {
			deliver(own, "cache.size=big", "cache.tll=long"), rollBack(), deliver(own, "cache.tll=", "cache.ttl=long"),
			expectStableValues("cache.size=big", "cache.ttl=long"),
		},
		"a removed key is set again": {
			deliver(own, "mail="), rollBack(), deliver(own, "mail.from=bob"), expectStableValues("mail.from=bob"),
		},
		"an override for one app ends it for all": {
			holdBadURL(), deliver(own, "_perApp.web.db.url=fixed"), expectWarning("db.url"),
			expectStableValues("web:db.url=fixed", "api:db.url=bad"),
		},
		"only the edited one of two holds": {
			holdBadURL(), deliver(own, "mail.from=bad"), rollBack(), expectHeld("db.url", "mail.from"),
			deliver(own, "mail.from=bob"), expectStableValues("mail.from=bob"), expectHeld("db.url"),
		},
		"a correction that was saved before the rollback": {
			deliver(own, "db.url=bad"), save(own, "db.url=fixed"), rollBack(), expectValues(),
			sync(), expectStableValues("db.url=fixed"),
		},
		"a correction that is rolled back too": {
			holdBadURL(), deliver(own, "db.url=worse"), rollBack(), expectStableValues(), expectHeld("db.url"),
		},
		"a correction of one of two keys is rolled back": {
			deliver(own, "a=bad", "b=2"), rollBack(), deliver(own, "a=worse"), rollBack(), expectStableValues(),
			expectHeld("a", "b"),
		},
		"two keys of a change are held one by one, and one is corrected": {
			deliver(own, "a=bad", "b=bad"), rollBack(withKeys("a")), rollBack(withKeys("b")), deliver(own, "a=1"),
			expectStableValues("a=1"),
		},
		"a correction reaches the apps one by one": {
			holdBadURL(), save(own, "db.url=fixed"), sync(withOnly("web")), expectValues("web:db.url=fixed"),
			sync(), expectStableValues("db.url=fixed"),
		},
	})
}

func TestHoldOfJSON(t *testing.T) {
	reordered := `{"mail":{"from":"canary-alice"},"db":{"url":"canary-bad"}}`
	runScenarios(t, scenarios{
		"an array is one key": {
			deliver(own, "hosts=a,b"), deliver(own, "hosts=a,bad,c"), rollBack(), expectHeld("hosts"),
			expectStableValues("hosts=a,b"), deliver(own, "hosts=a,bad,d"), expectStableValues("hosts=a,bad,d"),
		},
		"another order of keys rolls nothing out": {holdBadURL(), saveText(own, reordered), sync(), expectHashes(1)},
		"a change of only the order is rolled back": {
			deliver(own, "db.url=bad"), saveText(own, reordered), sync(), rollBack(), expectHashes(2), sync(),
			expectHashes(2),
		},
		"an edit follows a held order": {
			deliver(own, "db.url=bad"), saveText(own, reordered), sync(), rollBack(),
			deliver(own, "db.url=fixed"), expectStableValues("db.url=fixed"),
		},
		"an empty object": {
			saveText(own, `{"db":{"url":"canary-good"},"mail":{}}`), sync(), rollBack(), expectStableValues(),
			expectHashes(1),
		},
		"a null": {
			saveText(own, `{"db":{"url":null},"mail":{"from":"canary-alice"}}`), sync(), rollBack(),
			expectStableValues(),
		},
	}, "immutable", "fixed names")
}
