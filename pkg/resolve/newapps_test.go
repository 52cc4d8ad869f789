package resolve_test

import (
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
)

func TestAppChangesDuringHold(t *testing.T) {
	addApp := setApps("api", "new", "web")
	runScenarios(t, scenarios{
		"an added app is held":  {holdBadURL(), addApp, sync(), expectStableValues()},
		"a renamed app is held": {holdBadURL(), setApps("api", "new"), sync(), expectStableValues()},
		"all apps are renamed":  {holdBadURL(), setApps("new", "other"), sync(), expectStableValues()},
		"it gets the other edits": {
			holdBadURL(), addApp, rotatePassword("p2"), deliver(own, "mail.from=bob"),
			expectStableValues("mail.from=bob", "db.password=p2"),
		},
		"it has a value of its own": {
			holdBadURL(), addApp, deliver(own, "_perApp.new.db.url=special"), expectStableValues("new:db.url=special"),
		},
		"it gets the correction": {
			holdBadURL(), addApp, sync(), deliver(own, "db.url=fixed"), expectStableValues("db.url=fixed"),
		},
		"two holds": {
			holdBadURL(), deliver(shared, "log.level=bad"), rollBack(), addApp, sync(), expectStableValues(),
		},
		"a held addition": {deliver(own, "cache.ttl=bad"), rollBack(), addApp, sync(), expectStableValues()},
		"a held removal":  {deliver(own, "mail="), rollBack(), addApp, sync(), expectStableValues()},
		"it does not get another app's override": {
			deliver(own, "_perApp.web.token=secret", "_perApp.web.a=1"), deliver(own, "_perApp.web.token="), rollBack(),
			addApp, sync(), expectStableValues("web:token=secret", "web:a=1"),
		},
		"the other apps keep different values": {
			deliver(own, "_perApp.web.db.url=special"), deliver(own, "_perApp=", "db.url=bad"), rollBack(), addApp,
			sync(), expectWarning("the new app new", "db.url"),
			expectStableValues("web:db.url=special", "new:db.url=bad"),
		},
		"a sync of another app comes first": {
			holdBadURL(), addApp, sync(withOnly("web")), sync(), expectStableValues(),
		},
		"an app leaves": {holdBadURL(), setApps("api"), sync(), expectStableValues()},
		"an app leaves and returns": {
			holdBadURL(), setApps("api"), sync(), setApps("api", "web"), sync(), expectStableValues(),
		},
		"an app that left before the change returns": {
			setApps("api"), sync(), holdBadURL(), setApps("api", "web"), sync(), expectStableValues(),
		},
		"an added app gets the next rotation after a held one": {
			deliverPassword("p2"), rollBack(withKeys("db.password")), addApp, sync(), expectStableValues(),
			deliverPassword("p3"), expectRejected(rollBack(), "only a rotation"), expectValues("db.password=p3"),
		},
	})
}

func TestRollbackOfAddedApp(t *testing.T) {
	addApp := setApps("api", "new", "web")
	runScenarios(t, scenarios{
		"added in the bad revision":   {addApp, holdBadURL(), expectUnreverted(), expectStableValues()},
		"renamed in the bad revision": {setApps("api", "new"), holdBadURL(), expectUnreverted(), expectStableValues()},
		"added with a rotation": {
			addApp, rotatePassword("p2"), holdBadURL(), expectStableValues("db.password=p2"),
		},
		"added after the bad revision, to a revision": {
			deliver(own, "db.url=bad"), addApp, sync(), rollBack(withToRevision(1)), expectStableValues(),
		},
		"added after the bad revision, by key": {
			deliver(own, "db.url=bad"), addApp, sync(), rollBack(withKeys("db.url")), expectStableValues(),
		},
		"added after the bad revision, by tier": {
			deliver(shared, "log.level=bad"), addApp, sync(), rollBack(withTier(shared)), expectStableValues(),
		},
		"added after the monitored revision": {
			deliver(own, "db.url=bad"), addApp, sync(), rollBack(withMonitored(2)), expectStableValues(),
		},
		"added after the bad revision, with a value of its own": {
			deliver(own, "db.url=bad"), addApp, deliver(own, "_perApp.new.db.url=special"),
			rollBack(withKeys("db.url")), expectUnreverted(), expectStableValues("new:db.url=special"),
		},
		"added after a rotation that is named": {
			deliverPassword("p2"), addApp, sync(), rollBack(withKeys("db.password")), expectStableValues(),
			deliverPassword("p3"), expectStableValues("db.password=p3"), expectRejected(rollBack(), "only a rotation"),
		},
		"renamed after the bad revision": {
			deliver(own, "db.url=bad"), setApps("api", "new"), sync(), rollBack(withKeys("db.url")),
			expectStableValues(),
		},
		"it has only a value of its own": {
			addApp, deliver(own, "_perApp.new.db.url=bad"), rollBack(), expectUnreverted("new"),
			expectWarning("new is new in this change"), expectStableValues("new:db.url=bad"),
		},
		"every app is renamed in the bad revision": {
			setApps("new"), holdBadURL(), expectUnreverted("new"),
		},
		"the other apps return to different values": {
			deliver(own, "_perApp.web.db.url=special"), addApp, deliver(own, "_perApp=", "db.url=bad"), rollBack(),
			expectUnreverted("new"), expectStableValues("web:db.url=special", "new:db.url=bad"),
		},
		"an app was removed after the bad revision": {
			deliver(own, "db.url=bad"), setApps("api"), sync(withLifted(operation.GuardUnknownApps)), rollBack(),
			expectStableValues(),
		},
	})
}
