package resolve_test

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
)

// savePlan is diff --out.
func savePlan() step {
	return join(diff(), change(func(f *fixture) { f.savedPlan = f.last }))
}

// applySavedPlan is sync --plan. Like package planfile, it requires that the run computes the reviewed hashes.
func applySavedPlan() step {
	withSavedPlan := func(f *fixture, op *operation.Operation) {
		op.Versions.Saved = f.savedPlan.plan.Basis.SourceVersions
		op.Versions.SavedRevision = f.savedPlan.plan.Subject.Revision
	}
	return join(sync(withSavedPlan), func(f *fixture) error {
		computed := f.last.resolution
		for app, reviewed := range f.savedPlan.resolution.Values {
			if hash := cmp.Or(computed.ReviewedHashes[app], computed.Values[app].Hash); hash != reviewed.Hash {
				return fmt.Errorf("%s has the reviewed hash %s, expected %s", app, hash, reviewed.Hash)
			}
		}
		return nil
	})
}

func TestSavedPlanTakesCurrentRotation(t *testing.T) {
	runScenarios(t, scenarios{
		"a later edit is not delivered": {
			save(own, "db.url=reviewed"), savePlan(), save(own, "db.url=later"), rotatePassword("p2"), applySavedPlan(),
			expectWarning("db.password has rotated"), expectValues("db.url=reviewed", "db.password=p2"),
		},
		"its rollback keeps the rotation": {
			save(own, "db.url=bad"), savePlan(), rotatePassword("p2"), applySavedPlan(), rollBack(),
			expectStableValues("db.password=p2"),
		},
		"during a hold": {
			holdBadURL(), save(own, "mail.from=bob"), savePlan(), rotatePassword("p2"), applySavedPlan(),
			expectStableValues("mail.from=bob", "db.password=p2"),
		},
	})
}

func TestSavedPlanIsRepeatableAfterRotationDuringHold(t *testing.T) {
	// The held value keeps its order of keys, which then differs from that of the sources.
	reorderOwn := saveText(own, `{"mail":{"from":"`+canary+`alice"},"db":{"url":"`+canary+`bad"}}`)
	holdReordered := join(holdBadURL(), reorderOwn, expectNoWrite(sync()))
	holdPassword := join(deliverPassword("p2"), rollBack(withKeys("db.password")))
	applyTwice := join(applySavedPlan(), expectNoWrite(applySavedPlan()))
	runScenarios(t, scenarios{
		"the sources have another order": {
			holdReordered, savePlan(), rotatePassword("p2"), applyTwice, expectStableValues("db.password=p2"),
		},
		"a second rotation precedes the rerun": {
			holdReordered, savePlan(), rotatePassword("p2"), applySavedPlan(), rotatePassword("p3"), applyTwice,
			expectStableValues("db.password=p3"),
		},
		"another run has delivered the rotation": {
			holdReordered, savePlan(), deliverPassword("p2"), expectNoWrite(applySavedPlan()),
			expectStableValues("db.password=p2"),
		},
		"the plan has a rotation itself": {
			holdReordered, rotatePassword("p2"), savePlan(), rotatePassword("p3"), applyTwice,
			expectStableValues("db.password=p3"),
		},
		"the plan adds an app": {
			holdReordered, setApps("api", "jobs", "web"), savePlan(), rotatePassword("p2"), applyTwice,
			expectStableValues("db.password=p2"),
		},
		"the rotating key is held": {
			holdPassword, save(own, "mail.from=bob"), savePlan(), rotatePassword("p3"), applyTwice,
			expectValues("mail.from=bob", "db.password=p3"),
		},
		"the earlier value is lost": {
			holdReordered, savePlan(), rotatePassword("p2"), applySavedPlan(), expireOwnVersions(),
			expectNoWrite(applySavedPlan()),
		},
	})
}
