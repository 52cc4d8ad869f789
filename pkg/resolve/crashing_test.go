package resolve_test

import (
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

func TestOnlyCrashing(t *testing.T) {
	crashWeb := change(func(f *fixture) {
		f.pods = []workloadstate.Object{{
			Secrets:    []string{f.getDelivered()["web"].Secret},
			Containers: []workloadstate.Container{{CrashLooping: true}},
		}}
	})
	makeFirstVersionCurrent := change(func(f *fixture) {
		f.sources[own].versions = append(f.sources[own].versions, f.sources[own].versions[0])
	})
	syncCrashing := runCommand(operation.Heal)
	runScenarios(t, scenarios{
		"no app crashes":  {save(own, "db.url=new"), expectNoWrite(syncCrashing)},
		"one app crashes": {crashWeb, save(own, "db.url=new"), syncCrashing, expectValues("web:db.url=new")},
		"an earlier version becomes current": {
			deliver(own, "db.url=bad"), crashWeb, makeFirstVersionCurrent, syncCrashing, expectValues("api:db.url=bad"),
		},
		"a pinned run is not undone": {
			deliver(own, "db.url=bad"), syncPinned(own, 1), crashWeb, expectNoWrite(syncCrashing),
		},
		"a rotation passes a hold": {
			holdBadURL(), crashWeb, rotatePassword("p2"), syncCrashing, expectValues("web:db.password=p2"),
			sync(), expectStableValues("db.password=p2"),
		},
	}, "immutable", "fixed names")
}
