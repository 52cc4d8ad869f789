package model

import (
	"fmt"
	"maps"
	"path/filepath"
)

// maxSecretsPerApp is the newest values, as many rollback targets, and the pod's value.
const maxSecretsPerApp = 2*keepRevisions + 1

// stampCommit is the commit of a pipeline run, and the tenants that it changed.
type stampCommit struct {
	commit  string
	tenants []*tenant
}

func (m *model) buildPipelineCommand(tenants []*tenant, flags ...string) []string {
	command := []string{"sync"}
	if m.delivery == deliveryPlugin {
		command = []string{"apply", "--prune"}
	}
	for _, t := range tenants {
		command = append(command, t.name)
	}
	return append(command, flags...)
}

// completePipeline runs command, whose result the model of tenants already has, and then an idle rerun.
func (m *model) completePipeline(tenants []*tenant, command []string) {
	exitCode := exitOK
	if containsInvalidTenant(tenants) {
		exitCode = exitError
	}
	m.runExpecting(exitCode, command...)
	changed := m.verifyFleet()
	if len(changed) > 0 && m.delivery == deliveryGit {
		m.lastStamp = stampCommit{m.getRemoteHead(), changed}
	}
	for _, t := range tenants {
		secretCount := len(t.observed.secretHashes)
		maxSecretCount := len(t.apps) * (maxSecretsPerApp + t.proposalCount)
		if secretCount > maxSecretCount && !t.isInvalid {
			m.t.Fatalf("%s has %d Secrets after pruning, expected at most %d", t.name, secretCount, maxSecretCount)
		}
	}
	m.runWithoutWrites(exitCode, command...)
}

func (m *model) runPipeline(t *tenant) bool {
	t.recordRun(t.sources, "")
	m.completePipeline([]*tenant{t}, m.buildPipelineCommand([]*tenant{t}))
	return true
}

func (m *model) runFleetPipeline(*tenant) bool {
	for _, t := range m.tenants {
		t.recordRun(t.sources, "")
	}
	m.completePipeline(m.tenants, m.buildPipelineCommand(nil, "--all"))
	return true
}

// hasPendingChange reports whether a pipeline run would succeed and change a value.
func (t *tenant) hasPendingChange() bool {
	return !t.isInvalid && !maps.Equal(t.predictRun().delivered, t.delivered)
}

// rejectDelivery makes the push or the write of the published ConfigMap fail, and then completes the run.
func (m *model) rejectDelivery(t *tenant) bool {
	if !t.hasPendingChange() {
		return false
	}
	m.logStep("reject the delivery of the next run")
	m.requireExitCode(m.runWithRejectedDelivery(m.buildPipelineCommand([]*tenant{t})), exitError)
	m.verifyFleet()
	return m.runPipeline(t)
}

// killPipeline kills a run just before or after one of its writes, and then completes it.
func (m *model) killPipeline(t *tenant) bool {
	if !t.hasPendingChange() {
		return false
	}
	writeNumber, isForwarded := m.random.Int64N(8)+1, m.random.IntN(2) == 0
	m.logStep("kill the next run at write %d (forwarded: %t)", writeNumber, isForwarded)
	m.run(newKillFault(writeNumber, isForwarded), m.buildPipelineCommand([]*tenant{t}))
	m.observeFleet() // fails if a hash is delivered without its Secret
	return m.runPipeline(t)
}

// applySavedPlan delivers the documents as they were planned, and the password as it is now.
func (m *model) applySavedPlan(t *tenant) bool {
	if !t.hasPendingChange() {
		return false
	}
	path := filepath.Join(m.sandbox.Home, "plan.json")
	result := m.run(nil, []string{"diff", t.name, "--out", path})
	if result.exitCode != exitDifference {
		m.requireExitCode(result, exitOK)
	}
	planned := t.sources
	m.saveOwn(t)
	if m.random.IntN(3) == 0 && !t.isHeld(appKey{t.apps[0], rotatingPath}) {
		m.rotatePassword(t)
		planned.password = t.sources.password
	}
	t.recordRun(planned, "")
	t.pendingCount = 1
	m.completePipeline([]*tenant{t}, m.buildPipelineCommand(nil, "--plan", path))
	return true
}

// proposeChange pushes a review branch, and either merges it and runs the pipeline, or abandons it.
func (m *model) proposeChange(t *tenant) bool {
	if m.delivery != deliveryGit || !t.hasPendingChange() {
		return false
	}
	branch := fmt.Sprint("review-", len(m.steps))
	m.runExpecting(exitOK, "sync", t.name, "--create-branch", branch)
	m.verifyFleet()
	// It is unspecified whether an abandoned proposal ends a hold.
	endsHold := len(t.predictRun().holds) < len(t.holds)
	if !endsHold && m.random.IntN(2) == 0 {
		t.proposalCount++
		return true
	}
	m.logStep("merge %s", branch)
	m.runGit("pull", "--ff-only", "origin", branch)
	m.runGit("push")
	merged := m.getRemoteHead()
	m.runPipeline(t)
	if m.getRemoteHead() != merged {
		m.t.Fatalf("the run after the merge of %s made a commit", branch)
	}
	return true
}

// addApp adds an app and runs the pipeline, which also delivers the pending saves.
func (m *model) addApp(t *tenant) bool {
	apps := listApps()
	if t.isInvalid || len(t.apps) == len(apps) {
		return false
	}
	app, next := apps[len(t.apps)], t.clone()
	next.apps = append(next.apps, app)
	next.deliver(t.sources.resolve(next.apps))
	if !next.holdAddedApp(app) {
		return false
	}
	m.logStep("add app %s to %s", app, t.name)
	m.createApp(t.name, app)
	m.pushFiles()
	t.apps = next.apps
	t.recordRun(t.sources, app)
	m.completePipeline([]*tenant{t}, m.buildPipelineCommand([]*tenant{t}))
	return true
}

func (m *model) pruneSecrets(t *tenant) bool {
	if t.isInvalid {
		return false
	}
	m.runExpecting(exitOK, "prune", t.name)
	return true
}

// startPods replaces each app's pod with one that references the delivered Secret.
func (m *model) startPods(t *tenant) bool {
	m.logStep("start the pods of %s", t.name)
	m.deletePods(t.name)
	t.podInjections = t.observed.injections
	for app, injected := range t.podInjections {
		m.createPod(t.name, app, injected.Secret)
	}
	return true
}
