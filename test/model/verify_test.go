package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
)

// verifyFleet compares every tenant with its oracle, and returns those whose injections have changed.
func (m *model) verifyFleet() []*tenant {
	m.t.Helper()
	var changed []*tenant
	observations := m.observeFleet()
	for _, t := range m.tenants {
		before := t.observed
		t.observed = observations[t.name]
		m.requirePredictedContent(t)
		m.requireConsistentInjections(t)
		if m.verifyRollouts(t, before) {
			t.recordReordering()
		}
		if !maps.Equal(before.injections, t.observed.injections) {
			changed = append(changed, t)
		}
		latest := t.getLatestRevision()
		if latest.injections == nil {
			latest.injections = t.observed.injections
			latest.number = m.readRevisionNumber(t.name)
			m.logStep("%s is at revision %d", t.name, latest.number)
		}
	}
	return changed
}

func (m *model) requirePredictedContent(t *tenant) {
	m.t.Helper()
	var differences []string
	for _, key := range listChangedKeys(t.observed.content, t.delivered) {
		difference := fmt.Sprintf("%s is %q, expected %q", key, t.observed.content[key], t.delivered[key])
		differences = append(differences, difference)
	}
	if len(differences) > 0 {
		m.t.Fatalf("%s differs from the oracle:\n%s\nthe oracle's holds reject %v\nthe last run was %s",
			t.name, strings.Join(differences, "\n"), t.holds, m.lastResult)
	}
}

// verifyRollouts checks that only changed apps roll out. It returns true if an app changed only in its key order.
func (m *model) verifyRollouts(t *tenant, before observation) bool {
	m.t.Helper()
	changedKeys, hasReorderedApp := listChangedKeys(before.content, t.observed.content), false
	for app, injected := range t.observed.injections {
		if injected == before.injections[app] || containsApp(changedKeys, app) {
			continue
		}
		isReordered := !t.observed.keyOrders[app].isEqual(before.keyOrders[app])
		if !isReordered || !t.followsSourceOrder(app) && !t.mayRevertReordering() {
			m.t.Fatalf("%s of %s rolled out, although its content is unchanged\nits key order was %v, and is %v",
				app, t.name, before.keyOrders[app], t.observed.keyOrders[app])
		}
		hasReorderedApp = true
	}
	return hasReorderedApp
}

// requireConsistentInjections checks that Argo CD has rendered the injections, and that pods keep their Secrets.
func (m *model) requireConsistentInjections(t *tenant) {
	m.t.Helper()
	for app, injected := range t.observed.injections {
		if m.delivery == deliveryPlugin && m.argo.getRendered(t.name, app) != injected {
			m.t.Fatalf("Argo CD was not asked to render %s of %s with Secret %s", app, t.name, injected.Secret)
		}
	}
	for app, injected := range t.podInjections {
		if t.observed.secretHashes[injected.Secret] != injected.Hash {
			m.t.Fatalf("Secret %s was changed or deleted, although a pod of %s references it", injected.Secret, app)
		}
	}
}

// readRevisionNumber returns the tenant's revision in the report of the last run: the one that it recorded, or else
// the one that it found, as after an interrupted run.
func (f *fixture) readRevisionNumber(tenantName string) int {
	f.t.Helper()
	var report struct {
		Tenants []struct {
			Tenant   string
			Revision int
			State    struct{ Revision int }
		}
	}
	f.requireNoError(json.Unmarshal([]byte(f.lastResult.stdout), &report))
	for _, row := range report.Tenants {
		number := cmp.Or(row.State.Revision, row.Revision)
		if row.Tenant == tenantName && number > 0 {
			return number
		}
	}
	f.t.Fatalf("the report has no revision for %s:\n%s", tenantName, f.lastResult.stdout)
	return 0
}
