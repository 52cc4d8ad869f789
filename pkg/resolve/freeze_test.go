package resolve_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// freeze lasts for duration, or until unfreeze if that is 0. Each run advances the clock by a minute.
func freeze(reason string, duration time.Duration) step {
	return runCommand(operation.Freeze, func(f *fixture, op *operation.Operation) {
		op.Freeze = state.Freeze{Reason: reason, Since: f.now}
		if duration > 0 {
			op.Freeze.Until = f.now.Add(duration)
		}
	})
}

func unfreeze() step { return runCommand(operation.Unfreeze) }

// expectWaiting compares the reason, the waiting apps and the waiting keys that the latest run reports.
func expectWaiting(expected string) step {
	return func(f *fixture) error {
		actual := "not frozen"
		if reported := f.last.plan.Subject.Freeze; reported != nil {
			actual = normalizeKey(fmt.Sprint(reported.Reason, " ", reported.WaitingApps, reported.WaitingKeys))
		}
		if actual != expected {
			return fmt.Errorf("the reported freeze is %q, expected %q", actual, expected)
		}
		return nil
	}
}

func TestFreeze(t *testing.T) {
	frozen, wait := freeze("audit", 0), change(func(f *fixture) { f.now = f.now.Add(48 * time.Hour) })
	runScenarios(t, scenarios{
		"nothing waits": {frozen, expectNoWrite(sync()), expectWaiting("audit [] []")},
		"an edit and a shared change wait": {
			frozen, save(own, "db.url=new"), save(shared, "log.level=debug"), expectNoWrite(sync()),
			expectWaiting("audit [api web] [db.url log.level]"),
			unfreeze(), sync(), expectStableValues("db.url=new", "log.level=debug"), expectWaiting("not frozen"),
		},
		"a rotation goes out alone": {
			frozen, save(own, "db.url=new"), deliverPassword("p2"), expectWaiting("audit [api web] [db.url]"),
			expectStableValues("db.password=p2"),
			unfreeze(), sync(), rollBack(), expectStableValues("db.password=p2"),
		},
		"a rollback goes out, and its correction waits": {
			deliver(own, "db.url=bad"), frozen, rollBack(), sync(), expectWaiting("audit [] []"),
			deliver(own, "db.url=fixed"), expectStableValues(), expectWaiting("audit [api web] [db.url]"),
			unfreeze(), sync(), expectStableValues("db.url=fixed"), expectHeld(),
		},
		"a git revert counts": {
			deliver(own, "db.url=bad"), frozen, revertCommits(1), sync(), expectStableValues(),
			unfreeze(), sync(), expectStableValues(),
		},
		"resume delivers nothing": {holdBadURL(), frozen, resume(), sync(), expectStableValues()},
		"a new tier waits": {
			frozen, save(extra, "mail.to=bob"), addTier(extra), expectNoWrite(sync()),
			expectWaiting("audit [api web] [mail.to]"),
		},
		"a new app waits": {
			frozen,
			setApps("api", "web", "worker"),
			expectNoWrite(sync()),
			expectWaiting("audit [worker] []"),
		},
		"lost Secrets are restored": {
			frozen, save(own, "db.url=new"), deliverPassword("p2"), deleteSecrets(), restore(),
			expectStableValues("db.password=p2"),
		},
		"new names are rejected": {
			frozen, change(func(f *fixture) { f.tenant.Names.Secret = "{app}-config" }),
			expectRejected(reconfigure(), "the tenant is frozen"),
			unfreeze(), reconfigure(), expectStableValues(),
		},
		"it expires": {
			freeze("audit", time.Hour), deliver(own, "db.url=new"), expectStableValues(),
			wait, sync(), expectStableValues("db.url=new"),
		},
		"a shorter one does not replace it": {
			frozen, expectNoWrite(freeze("short", time.Hour)), expectWarning("keeps its freeze"),
			wait, sync(), expectWaiting("audit [] []"),
		},
		"a longer one does": {freeze("short", time.Hour), frozen, wait, sync(), expectWaiting("audit [] []")},
	})
}

func expectCause(expected state.Cause) step {
	return func(f *fixture) error {
		recorded, err := f.readState()
		if actual := recorded.Revisions.GetLatest().Cause; actual != expected {
			return fmt.Errorf("the cause is %s, expected %s", actual, expected)
		}
		return err
	}
}

func TestRevisionCause(t *testing.T) {
	runScenarios(t, scenarios{
		"the first revision": {expectCause(state.CauseInitial)},
		"an edit":            {deliver(own, "db.url=new"), expectCause(state.CauseEdit)},
		"a shared change":    {deliver(shared, "log.level=debug"), expectCause(state.CauseShared)},
		"a rotation":         {deliverPassword("p2"), expectCause(state.CauseRotation)},
		"a removed tier":     {removeTier(shared), reconfigure(), expectCause(state.CauseConfig)},
		"a new app":          {setApps("api", "web", "worker"), sync(), expectCause(state.CauseConfig)},
		"a new format":       {setFormat(naming.FormatFile), sync(), expectCause(state.CauseConfig)},
		"all at once": {
			rotatePassword("p2"), save(shared, "log.level=debug"), deliver(own, "db.url=new"),
			expectCause(state.CauseEdit),
		},
		"a shared change with a rotation": {
			rotatePassword("p2"), deliver(shared, "log.level=debug"), expectCause(state.CauseShared),
		},
	})
}
