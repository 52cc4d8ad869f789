package model

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/test/canary"
)

// generateValue returns a value that no source has had.
func (m *model) generateValue() string {
	m.valueCount++
	return fmt.Sprintf("%s-%d", canary.Marker, m.valueCount)
}

// editDocument returns a copy in which one key, or sometimes two, is set, added or removed.
func (m *model) editDocument(name string, original document, blocks []string) document {
	edited := maps.Clone(original)
	for range pickElement(m.random, []int{1, 1, 2}) {
		key := documentKey{pickElement(m.random, blocks), pickElement(m.random, listEditablePaths())}
		existing := pickElement(m.random, edited.listKeys())
		if m.random.IntN(2) == 0 && slices.Contains(listEditablePaths(), existing.path) {
			key = existing
		}
		if edited[key] != absent && m.random.IntN(3) == 0 {
			delete(edited, key)
		} else {
			edited[key] = m.generateValue()
		}
		m.logStep("edit %s, block %q: %s = %q", name, key.block, key.path, edited[key])
	}
	return edited
}

func (m *model) editOwn(t *tenant) document {
	blocks := append([]string{commonBlock, commonBlock, commonBlock, "api, web"}, t.apps...)
	return m.editDocument(t.name, t.sources.own, blocks)
}

func (m *model) editShared(t *tenant) document {
	return m.editDocument(sharedSecretName, t.sources.getShared(), []string{commonBlock})
}

// putDocument saves a version with a random indentation, which does not affect its content.
func (m *model) putDocument(name string, saved document) {
	m.logStep("save %s", name)
	m.sandbox.Store.PutString(name, saved.formatText(strings.Repeat(" ", m.random.IntN(5))))
}

func (m *model) putOwn(t *tenant, own document) {
	m.putDocument(t.name, own)
	t.sources.own = own
	t.isInvalid = false
	t.pendingCount++
}

func (m *model) putShared(shared document) {
	m.putDocument(sharedSecretName, shared)
	for _, t := range m.tenants {
		t.sources.sharedVersions = append(t.sources.sharedVersions, shared)
		t.pendingCount++
	}
}

// putPassword also changes the RDS secret's unmapped key.
func (m *model) putPassword(t *tenant, password string) {
	m.logStep("save %s: password = %q", rdsPrefix+t.name, password)
	text := formatJSON(map[string]string{"password": password, "host": m.generateValue()}, "")
	m.sandbox.Store.PutString(rdsPrefix+t.name, text)
	t.sources.password = password
	t.pendingCount++
}

func (m *model) saveOwn(t *tenant) bool {
	if t.isInvalid {
		return false
	}
	m.putOwn(t, m.editOwn(t))
	return true
}

// saveShared requires valid tenants, since it is unspecified whether a shared change reaches an invalid one.
func (m *model) saveShared(t *tenant) bool {
	if containsInvalidTenant(m.tenants) {
		return false
	}
	m.putShared(m.editShared(t))
	return true
}

func (m *model) saveEqualContent(t *tenant) bool {
	if containsInvalidTenant(m.tenants) {
		return false
	}
	if m.random.IntN(2) == 0 {
		m.putShared(t.sources.getShared())
	} else {
		m.putOwn(t, t.sources.own)
	}
	return true
}

func (m *model) rotatePassword(t *tenant) bool {
	m.putPassword(t, m.generateValue())
	return true
}

func (m *model) changeUnmappedKey(t *tenant) bool {
	m.putPassword(t, t.sources.password)
	return true
}

// invalidateOwn delivers all pending saves, saves an edit in an invalid document, and delivers a rotation.
func (m *model) invalidateOwn(t *tenant) bool {
	if t.isInvalid {
		return false
	}
	m.runPipeline(t)
	text := m.editOwn(t).formatText("")
	body := strings.TrimSuffix(text, "}")
	m.logStep("save %s as an invalid document", t.name)
	m.sandbox.Store.PutString(t.name, pickElement(m.random, []string{body, body + `, "_perApps": {"web": {}}}`}))
	t.isInvalid = true
	t.pendingCount++
	m.rotatePassword(t)
	return m.runPipeline(t)
}

func (m *model) repairOwn(t *tenant) bool {
	if !t.isInvalid {
		return false
	}
	if m.random.IntN(2) == 0 {
		m.putOwn(t, t.sources.own)
	} else {
		m.putOwn(t, m.editOwn(t))
	}
	return true
}

// recreateSource deletes a source with all its versions, and saves an edit. The version IDs start again.
func (m *model) recreateSource(t *tenant) bool {
	if containsInvalidTenant(m.tenants) {
		return false
	}
	name := pickElement(m.random, []string{t.name, rdsPrefix + t.name, sharedSecretName})
	m.logStep("force-delete %s", name)
	m.sandbox.Store.ForceDelete(name)
	switch name {
	case sharedSecretName:
		for _, reader := range m.tenants {
			reader.generation++
		}
		return m.saveShared(t)
	case t.name:
		t.generation++
		return m.saveOwn(t)
	default:
		t.generation++
		return m.rotatePassword(t)
	}
}

func containsInvalidTenant(tenants []*tenant) bool {
	return slices.ContainsFunc(tenants, func(t *tenant) bool { return t.isInvalid })
}
