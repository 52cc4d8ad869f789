package resolve_test

import (
	"fmt"
	"runtime"
	"testing"
)

func TestRestore(t *testing.T) {
	holdWithEdits := join(holdBadURL(), deliver(own, "mail.from=bob"), deliverPassword("p2"))
	for name, lose := range map[string]step{"secrets": deleteSecrets(), "namespace": deleteNamespace()} {
		t.Run(name, func(t *testing.T) {
			runScenarios(t, scenarios{
				"the current value": {lose, restore(), expectNoWrite(restore()), expectStableValues(), expectHeld()},
				"an undelivered edit is held": {
					save(own, "db.url=new"), lose, restore(), expectStableValues(), expectHeld("db.url"),
					deliver(own, "mail.from=bob"), expectStableValues("mail.from=bob"),
					resume(), sync(), expectStableValues("mail.from=bob", "db.url=new"),
				},
				"an undelivered rotation is not held": {
					rotatePassword("p2"), lose, restore(), expectValues(), sync(), expectStableValues("db.password=p2"),
					expectRejected(rollBack(), "only a rotation"),
				},
				"a value that was rolled back": {
					holdBadURL(), lose, restore(), expectStableValues(), expectHeld("db.url"),
				},
				"a value that was delivered during a hold": {
					holdWithEdits, lose, restore(), expectStableValues("mail.from=bob", "db.password=p2"),
					deliver(own, "db.url=fixed"), expectStableValues("mail.from=bob", "db.password=p2", "db.url=fixed"),
				},
				"one key of a change was rolled back": {
					deliver(own, "db.url=bad", "mail.from=bob"), rollBack(withKeys("db.url")), lose, restore(),
					expectStableValues("mail.from=bob"),
				},
				"a held key was corrected meanwhile": {
					holdBadURL(), save(own, "db.url=fixed"), lose, restore(), expectValues(),
					resume(), sync(), expectStableValues("db.url=fixed"),
				},
				"apps with different values": {
					deliver(own, "_perApp.web.a=1"), holdWithEdits, lose, restore(),
					expectStableValues("mail.from=bob", "db.password=p2", "web:a=1"),
				},
				"the apps one by one": {
					holdBadURL(), lose, restore(withOnly("web")), restore(withOnly("api")), expectStableValues(),
				},
				"a Git revert": {deliver(own, "db.url=bad"), revertCommits(1), lose, restore(), expectStableValues()},
				"an invalid document": {
					saveText(own, `{"db":"canary-`), lose, restore(), expectValues(),
					deliver(own, "db.url=new"), expectStableValues("db.url=new"),
				},
				"an undelivered edit, and then a rotation": {
					save(own, "db.url=new"), lose, restore(), deliverPassword("p2"),
					expectStableValues("db.password=p2"),
				},
				"a rotation passed an invalid document": {
					saveText(own, "{"), save(shared, "log.level=warn"), rotatePassword("p2"), syncRotations(), lose,
					restore(), expectValues("db.password=p2"),
				},
				"a rotation that was rolled back": {
					deliverPassword("p2"), rollBack(withKeys("db.password")), lose, restore(), expectValues(),
					deliverPassword("p3"), expectStableValues("db.password=p3"),
				},
				"a later change is rolled back": {lose, restore(), holdBadURL(), expectStableValues()},
			})
		})
	}
	runScenarios(t, scenarios{
		"nothing is lost": {holdBadURL(), save(own, "mail.from=bob"), expectNoWrite(restore())},
		"the change before it is rolled back": {
			deliver(own, "db.url=bad"), deleteSecrets(), restore(), rollBack(), expectStableValues(),
		},
	})
}

// These reach the late stages of the search, which are slow, so they run in one variant.
func TestRestoreSearchesHistory(t *testing.T) {
	holdWithEdits := join(holdBadURL(), deliver(own, "mail.from=bob"), deliverPassword("p2"))
	lose := deleteNamespace()
	var manyEdits []step
	for number := range 15 {
		manyEdits = append(manyEdits, deliver(own, fmt.Sprint("mail.from=user", number)))
	}
	runScenarios(t, scenarios{
		"a value that was delivered during two holds": {
			holdWithEdits, deliver(own, "cache.ttl=bad"), rollBack(), deliver(own, "mail.from=eve"), lose,
			restore(), expectStableValues("mail.from=eve", "db.password=p2"),
		},
		"the version has expired": {
			save(own, "db.url=new"), expireOwnVersions(), lose,
			expectRejected(restore(), "no Secret retains", "web"),
		},
		"many edits were delivered during a hold": {
			holdWithEdits, join(manyEdits...), deliverPassword("p3"), lose, restore(),
			expectStableValues("mail.from=user14", "db.password=p3"),
		},
		"later versions are undelivered": {
			holdWithEdits, save(shared, "log.level=warn"), save(own, "mail.from=eve"), rotatePassword("p3"), lose,
			restore(), expectValues("mail.from=bob", "db.password=p2"),
		},
	}, "immutable")
}

// A value that one combination of versions produces must be found before held values are composed, of which there are
// exponentially many. Allocations stand in for the time.
func TestRestoreCostIsLinearInUndeliveredVersions(t *testing.T) {
	for name, urls := range map[string][]string{"own": {own}, "shared": {shared}, "both": {own, shared}} {
		countAllocations := func(saveCount int) uint64 {
			steps := []step{deleteNamespace()}
			for number := range saveCount {
				steps = append(steps, save(urls[number%len(urls)], fmt.Sprintf("key%d=%d", number%5, number)))
			}
			var before, after runtime.MemStats
			runScenarios(t, scenarios{fmt.Sprint(name, " ", saveCount): {
				join(steps...),
				change(func(*fixture) { runtime.ReadMemStats(&before) }),
				restore(),
				change(func(*fixture) { runtime.ReadMemStats(&after) }),
				expectValues(),
			}}, "immutable")
			return after.Mallocs - before.Mallocs
		}
		if few, many := countAllocations(3), countAllocations(90); few == 0 || many > 30*few {
			t.Errorf("%s: got %d allocations for 3 versions, and %d for 90", name, few, many)
		}
	}
}
