package resolve_test

import (
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

func TestRollbackOfSourceInConfig(t *testing.T) {
	addCertificate := join(addTier(certificate), saveCertificate("c1"), sync())
	hasCertificate := "web:" + certificatePath + "=c1"
	runScenarios(t, scenarios{
		"a new optional tier": {
			addTier(extra), deliver(extra, "db.url=bad"), rollBack(), deliver(rds, "host=h2"), expectStableValues(),
			deliver(extra, "db.url=fixed"), expectStableValues("db.url=fixed"),
		},
		"an optional tier comes to exist": {
			addTier(extra), sync(), deliver(extra, "db.url=bad"), rollBack(), deliverPassword("p2"),
			expectStableValues("db.password=p2"),
		},
		"the rejected tier is removed": {
			addTier(extra), deliver(extra, "db.url=bad"), rollBack(), removeTier(extra), reconfigure(),
			expectStableValues(), expectHeld(),
		},
		"a new mounted file": {
			addCertificate, expectValues(hasCertificate), rollBack(), deliver(rds, "host=h2"), expectStableValues(),
		},
		"a mounted file's content": {
			addCertificate, saveCertificate("bad"), sync(), rollBack(),
			expectReportedHold(certificatePath + " from " + certificate), deliver(own, "mail.from=bob"),
			expectStableValues(hasCertificate, "mail.from=bob"),
			saveCertificate("c2"), sync(), expectStableValues("mail.from=bob", "web:"+certificatePath+"=c2"),
		},
		"a file is mounted during a hold": {holdBadURL(), addCertificate, expectStableValues(hasCertificate)},
	})
	// With fixed names, nothing retains the earlier value of these.
	runScenarios(t, scenarios{
		"a local file": {
			addTier(localFile), deliver(localFile, "a=1"), deliver(localFile, "a=bad"), rollBack(),
			expectReportedHold("a from " + localFile), deliver(rds, "host=h2"), expectStableValues("a=1"),
			deliver(localFile, "b=2"), expectStableValues("a=1", "b=2"), deliver(localFile, "a=3"),
			expectValues("a=3", "b=2"),
		},
		"a removed tier": {
			addTier(extra), deliver(extra, "a=1"), removeTier(extra), reconfigure(), rollBack(),
			expectStableValues("a=1"),
		},
		"a removed mounted file": {
			addCertificate, removeTier(certificate), reconfigure(), rollBack(), expectStableValues(hasCertificate),
		},
	}, "immutable", "env")
}

func TestRollbackOfFormat(t *testing.T) {
	for variantName, formats := range map[string][2]naming.Format{
		"immutable":   {naming.FormatSpringJSON, naming.FormatEnv},
		"fixed names": {naming.FormatSpringJSON, naming.FormatEnv},
		"env":         {naming.FormatEnv, naming.FormatSpringJSON},
		"file":        {naming.FormatFile, naming.FormatEnv},
	} {
		earlier, later := formats[0], formats[1]
		changeFormat := join(setFormat(later), reconfigure())
		holdFormat := join(changeFormat, expectFormat(later), rollBack())
		runScenarios(t, scenarios{
			"it is held": {
				holdFormat, expectHeld("(format)"), deliver(rds, "host=h2"), expectStableValues(), expectHashes(1),
			},
			"edits go out in the earlier format": {
				holdFormat, rotatePassword("p2"), deliver(own, "cache.ttl=long"),
				expectStableValues("db.password=p2", "cache.ttl=long"), expectFormat(earlier),
			},
			"with an edit and a rotation": {
				rotatePassword("p2"), save(own, "db.url=bad"), holdFormat, expectStableValues("db.password=p2"),
				expectFormat(earlier),
			},
			"by key, after later edits": {
				changeFormat, deliver(own, "cache.ttl=long"), rollBack(withKeys("(format)")),
				expectStableValues("cache.ttl=long"), expectFormat(earlier),
			},
			"resume": {holdFormat, resume(), sync(), expectStableValues(), expectFormat(later)},
			"the config returns to the earlier one": {
				holdFormat, setFormat(earlier), reconfigure(), expectHeld(), expectHashes(1),
			},
			"a hold of a key outlasts a new format": {
				holdBadURL(), changeFormat, expectStableValues(), expectFormat(later),
			},
			"a key from before a new format": {
				deliver(own, "db.url=bad"), changeFormat, rollBack(withKeys("db.url")), expectStableValues(),
				expectFormat(later),
			},
			"a removal from before a new format": {
				deliver(own, "mail="), changeFormat, rollBack(withKeys("mail")), expectStableValues(),
				expectFormat(later),
			},
			"a rotation in the revision of the format is not held": {
				rotatePassword("p2"), holdFormat, expectHeld("(format)"), deliverPassword("p3"),
				expectStableValues("db.password=p3"), expectRejected(rollBack(), "only a rotation"),
			},
			"a held removal outlasts a new format": {
				deliver(own, "mail="), rollBack(), changeFormat, expectStableValues(),
			},
			"a key is held while the format is": {
				holdFormat, holdBadURL(), expectStableValues(), expectFormat(earlier),
			},
			"a correction while the format is held": {
				holdFormat, holdBadURL(), deliver(own, "db.url=fixed"), expectStableValues("db.url=fixed"),
				expectFormat(earlier),
			},
			"a rotation passes an invalid document while it is held": {
				holdFormat, saveText(own, "{"), rotatePassword("p2"), syncRotations(), expectValues("db.password=p2"),
				expectFormat(earlier),
			},
			"restore while it is held": {
				holdFormat, deliver(own, "mail.from=bob"), deleteSecrets(), restore(),
				expectStableValues("mail.from=bob"), expectFormat(earlier),
			},
			"a held array outlasts a new format": {
				deliver(own, "hosts=a,bad"), rollBack(), changeFormat, expectStableValues(),
			},
			"an added app": {
				holdFormat, setApps("api", "new", "web"), sync(), expectStableValues(), expectFormat(earlier),
			},
			"a Git revert": {changeFormat, revertCommits(1), sync(), expectStableValues(), expectFormat(earlier)},
		}, variantName)
	}
}
