package resolve_test

import (
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
)

func TestRotationIsNotRolledBack(t *testing.T) {
	runScenarios(t, scenarios{
		"in the revision of a bad edit": {
			rotatePassword("p2"), holdBadURL(), expectStableValues("db.password=p2"), expectHeld("db.url"),
			deliver(own, "db.url=fixed"), expectStableValues("db.url=fixed", "db.password=p2"),
		},
		"after a bad edit": {
			deliver(own, "db.url=bad"), deliverPassword("p2"), rollBack(withToRevision(1)),
			expectStableValues("db.password=p2"),
		},
		"between two bad edits": {
			deliver(own, "db.url=bad"), deliverPassword("p2"), deliver(own, "db.url=worse"), deliverPassword("p3"),
			rollBack(withToRevision(1)), expectStableValues("db.password=p3"),
		},
		"a plain rollback prints both commands": {
			deliver(own, "db.url=bad"), deliverPassword("p2"),
			expectRejected(rollBack(), "only a rotation", "rollback t --to-revision 1", "rollback t --key db.password"),
		},
		"the commands skip several rotations": {
			deliver(own, "mail.from=bob"), deliver(own, "db.url=bad"), deliverPassword("p2"), deliverPassword("p3"),
			expectRejected(rollBack(), "--to-revision 2"),
		},
		"only rotations follow the revision": {
			deliverPassword("p2"), deliverPassword("p3"),
			expectRejected(rollBack(withToRevision(1)), "only a rotation"),
		},
		"an automatic rollback": {
			deliverPassword("p2"),
			expectRejected(rollBack(withMonitored(2)), "only a rotation"),
		},
		"a rollback of its tier": {deliverPassword("p2"), expectRejected(rollBack(withTier(rds)), "only a rotation")},
		"during a hold": {
			holdBadURL(), deliverPassword("p2"), deliverPassword("p3"), expectStableValues("db.password=p3"),
			expectRejected(rollBack(), "only a rotation"), expectHeld("db.url"),
		},
		"saved, and not delivered before the rollback": {
			deliver(own, "db.url=bad"), rotatePassword("p2"), rollBack(), sync(), expectStableValues("db.password=p2"),
		},
		"a rollback of a sibling key": {
			rotatePassword("p2"), deliver(own, "db.url=bad"), rollBack(withKeys("db.url")),
			expectStableValues("db.password=p2"),
		},
		"after a sync of one app": {
			save(own, "mail.from=bob"), sync(withOnly("web")), rotatePassword("p2"), sync(), rollBack(),
			expectValues("db.password=p2", "web:mail.from=bob"),
		},
	})
}

func TestRotationIsRolledBackByKey(t *testing.T) {
	holdPassword := join(deliverPassword("p2"), rollBack(withKeys("db.password")))
	runScenarios(t, scenarios{
		"it is held":            {holdPassword, expectReportedHold("db.password from " + rds), expectStableValues()},
		"by a parent key":       {deliverPassword("p2"), rollBack(withKeys("db")), expectStableValues()},
		"another edit goes out": {holdPassword, deliver(own, "db.url=new"), expectStableValues("db.url=new")},
		"an unmapped key":       {holdPassword, deliver(rds, "host=h2"), expectStableValues()},
		"the next rotation": {
			holdPassword, deliverPassword("p3"), expectStableValues("db.password=p3"), expectHeld(),
		},
		"resume":                 {holdPassword, resume(), sync(), expectStableValues("db.password=p2")},
		"a repeated rollback":    {holdPassword, expectNoWrite(rollBack()), expectStableValues()},
		"the next is a rotation": {holdPassword, deliverPassword("p3"), expectRejected(rollBack(), "only a rotation")},
		"a correction releases a password that was named with it": {
			rotatePassword("p2"), deliver(own, "db.url=bad"), rollBack(withKeys("db")), deliver(own, "db.url=fixed"),
			expectStableValues("db.url=fixed", "db.password=p2"),
		},
		"a repetition after resume separates it from an edit": {
			rotatePassword("p2"), deliver(own, "db.url=bad"), rollBack(withKeys("db")), resume(), rollBack(),
			deliverPassword("p3"), expectStableValues("db.password=p3"),
		},
		"a revision before it does not bring it back": {
			holdPassword, deliver(own, "db.url=bad"), rollBack(withToRevision(2)), expectStableValues(),
		},
		"the next rotation does not release an edit that was named with it": {
			rotatePassword("p2"), deliver(own, "db.url=bad"), rollBack(withKeys("db.password", "db.url")),
			expectStableValues(), deliverPassword("p3"), expectStableValues("db.password=p3"),
		},
	})
}

func TestRotatingKeys(t *testing.T) {
	setMap := func(keyMap document.KeyMap) step {
		return configureTier(rds, func(tier *config.Tier) { tier.Map = keyMap })
	}
	addRotatingCertificate := join(addTier(certificate), setRotates(certificate, true), saveCertificate("c1"), sync())
	addOverride := join(addTier(extra), deliver(extra, "db.password=manual", "a=1"))
	runScenarios(t, scenarios{
		"a map with rotates: false": {
			setRotates(rds, false), reconfigure(), deliverPassword("p2"), rollBack(), expectStableValues(),
		},
		"a document with rotates: true": {
			addTier(extra), setRotates(extra, true), deliver(extra, "token=t1"), save(extra, "token=t2"), holdBadURL(),
			expectStableValues("token=t2"),
		},
		"a document is marked as rotating later": {
			addTier(extra), deliver(extra, "token=t1"), setRotates(extra, true), reconfigure(),
			deliver(extra, "token=t2"), expectRejected(rollBack(), "only a rotation"),
		},
		"a file with rotates: true": {
			addRotatingCertificate, saveCertificate("c2"), holdBadURL(),
			expectStableValues("web:" + certificatePath + "=c2"),
		},
		"a rotating file is named": {
			addRotatingCertificate, saveCertificate("c2"), sync(), expectRejected(rollBack(), "--key "+certificatePath),
			rollBack(withKeys(certificatePath)), expectStableValues("web:" + certificatePath + "=c1"),
		},
		"a new mapping is an edit": {
			setMap(document.KeyMap{"db.password": "password", "db.host": "host"}), reconfigure(), rollBack(),
			expectStableValues(), deliverPassword("p2"), expectStableValues("db.password=p2"),
		},
		"an override is an edit": {addOverride, rollBack(), expectStableValues()},
		"a rotation passes a held override": {
			addOverride, rollBack(), deliverPassword("p2"), expectStableValues("db.password=p2"),
		},
		"a rotation below an override is current once that is rolled back": {
			addOverride, deliverPassword("p2"), rollBack(), expectStableValues("db.password=p2"),
		},
		"the removal of an override is an edit": {
			addOverride, deliver(extra, "db="), rollBack(), expectStableValues("db.password=manual", "a=1"),
		},
		"an equal override is removed": {
			addTier(extra), deliver(extra, "db.password=p1", "a=1"), deliver(extra, "db="), deliverPassword("p2"),
			expectRejected(rollBack(), "only a rotation"),
		},
		"an override came and went around a rotation": {
			addOverride, deliverPassword("p2"), deliver(extra, "db="), rollBack(withToRevision(1)),
			expectStableValues("db.password=p2"),
		},
		"an override follows a rotation": {
			deliverPassword("p2"), addOverride, rollBack(withToRevision(1)), expectStableValues("db.password=p2"),
		},
		"a rotation after a held override is one": {
			addOverride, rollBack(), deliverPassword("p2"), expectRejected(rollBack(), "only a rotation"),
		},
		"a Git revert of an override": {
			addOverride, revertCommits(1), deliverPassword("p2"), expectStableValues("db.password=p2"),
		},
		"a rotation passes a held removal of its parent": {
			addTier(extra), deliver(extra, "db=off"), rollBack(), deliverPassword("p2"),
			expectStableValues("db.password=p2"),
		},
		"a rotating document gains a key": {
			addTier(extra), setRotates(extra, true), deliver(extra, "token=t1"), deliver(extra, "token=t2", "a=bad"),
			rollBack(), expectStableValues("token=t2"), deliver(extra, "token=t3"), expectStableValues("token=t3"),
		},
		"a key moves to the rotating source, and that is rolled back": {
			setMap(document.KeyMap{"db.password": "password", "db.url": "host"}), reconfigure(), rollBack(),
			expectStableValues(), deliverPassword("p2"), expectStableValues("db.password=p2"),
		},
	})
	// With fixed names, the search for the earlier value would need the earlier mapping.
	runScenarios(t, scenarios{
		"another mapping is an edit": {
			setMap(document.KeyMap{"db.password": "host"}), reconfigure(), expectValues("db.password=h1"),
			rollBack(), expectStableValues(),
		},
	}, "immutable", "env")
}

func TestRotationPassesRejectedEdits(t *testing.T) {
	saveInvalid := saveText(own, `{"db":{"url":"canary-bad" "mail"}`)
	runScenarios(t, scenarios{
		"an invalid document": {
			saveInvalid, rotatePassword("p2"), expectRejected(sync(), own), syncRotations(),
			expectValues("db.password=p2"), expectNoWrite(syncRotations()), deliver(own, "db.url=new"),
			expectStableValues("db.password=p2", "db.url=new"),
		},
		"no rotation": {saveInvalid, expectNoWrite(syncRotations())},
		"another source's edit waits": {
			saveInvalid, save(shared, "log.level=warn"), rotatePassword("p2"), syncRotations(),
			expectValues("db.password=p2"),
		},
		"the waiting edit keeps its source": {
			saveInvalid, save(shared, "log.level=bad"), rotatePassword("p2"), syncRotations(), deliver(own),
			rollBack(withTier(shared)), expectStableValues("db.password=p2"),
		},
		"an unreadable document": {
			deliver(own, "db.url=new"), denySource(own), rotatePassword("p2"), expectRejected(sync(), "denied"),
			syncRotations(), expectValues("db.url=new", "db.password=p2"),
		},
		"a hold stays": {
			holdBadURL(), saveInvalid, rotatePassword("p2"), syncRotations(), expectValues("db.password=p2"),
			deliver(own), expectStableValues("db.password=p2"),
		},
		"it is recorded as a rotation": {
			saveInvalid, rotatePassword("p2"), syncRotations(), expectRejected(rollBack(), "only a rotation"),
		},
		"a rollback works meanwhile": {
			deliver(own, "db.url=bad"), saveInvalid, rotatePassword("p2"), syncRotations(), rollBack(withToRevision(1)),
			expectValues("db.password=p2"),
		},
		"a password that was rolled back stays held": {
			deliverPassword("p2"), rollBack(withKeys("db.password")), saveInvalid, expectNoWrite(syncRotations()),
			rotatePassword("p3"), syncRotations(), expectValues("db.password=p3"),
		},
		"the rotating source lacks its key": {
			rotatePassword(""), expectRejected(sync(), rds), expectNoWrite(syncRotations()), expectValues(),
		},
		"a Git revert stays": {
			deliver(own, "db.url=bad"), revertCommits(1), saveInvalid, rotatePassword("p2"), syncRotations(),
			expectValues("db.password=p2"), deliver(own), expectStableValues("db.password=p2"),
		},
		"an inspection tolerates the document": {holdBadURL(), saveInvalid, inspect()},
	})
}
