package edits

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// edit is a tenant before and after a save. before has no name for a new tenant.
type edit struct{ before, after tenant }

// generator makes one edit of a tenant.
type generator struct {
	random *rand.Rand
	edit
	// other is another tenant of the fleet.
	other tenant
}

type editKind struct {
	name    string
	isWrong bool
	apply   func(*generator)
}

func listEditKinds() []editKind {
	return []editKind{
		{"a wrong type", true, (*generator).changeType},
		{"a typo in a key", true, func(g *generator) { g.misspellKey(&g.after) }},
		{"a missing key", true, (*generator).removeKey},
		{"an emptied key", true, func(g *generator) { g.pickSetting(nil).value = choose[any](g.random, "", nil) }},
		{"a wrong unit", true, (*generator).changeUnit},
		{"another tenant's value", true, (*generator).copyValue},
		{"another tenant's document", true, func(g *generator) { g.after.settings = g.other.settings }},
		{"a new key", false, (*generator).addKey},
		{"a new host", false, (*generator).changeHost},
		{"a rotation", false, (*generator).rotateCredential},
		{"a number as text", false, (*generator).quoteNumber},
		{"a corrected typo", false, func(g *generator) { g.misspellKey(&g.before) }},
		{"a new tenant", false, func(g *generator) { g.edit = edit{after: generateTenant(g.random, newTenantName)} }},
	}
}

const newTenantName = "oak-2"

func generateEdit(random *rand.Rand, fleet []tenant, kind editKind) edit {
	order := random.Perm(len(fleet))
	g := &generator{random, edit{fleet[order[0]], fleet[order[0]]}, fleet[order[1]]}
	g.before.settings, g.after.settings = slices.Clone(g.before.settings), slices.Clone(g.after.settings)
	kind.apply(g)
	return g.edit
}

// pickSetting returns one of the edited tenant's settings that accept selects, or any if it is nil.
func (g *generator) pickSetting(accept func(setting) bool) *setting {
	for {
		if s := &g.after.settings[g.random.IntN(len(g.after.settings))]; accept == nil || accept(*s) {
			return s
		}
	}
}

func (g *generator) changeType() {
	switch s := g.pickSetting(nil); s.value.(type) {
	case int:
		s.value = choose[any](g.random, "ten", "1O", "10 connections", true)
	case bool:
		s.value = choose[any](g.random, "enabled", "ture", "Y", 2)
	default:
		s.value = map[string]any{"value": s.value}
	}
}

// misspellKey drops, doubles, swaps or replaces a letter of any key.
func (g *generator) misspellKey(t *tenant) {
	s := &t.settings[g.random.IntN(len(t.settings))]
	for original := s.key; strings.EqualFold(s.key, original); {
		index := g.random.IntN(len(original) - 1)
		head, first, second, tail := original[:index], original[index:index+1], original[index+1:index+2], original[index+2:]
		if !strings.ContainsAny(first+second, ".-") {
			letter := string(rune('a' + g.random.IntN(26)))
			s.key = head + choose(g.random, first, second, first+first+second, second+first, first+letter) + tail
		}
	}
}

func (g *generator) removeKey() {
	index := g.random.IntN(len(g.after.settings))
	g.after.settings = slices.Delete(g.after.settings, index, index+1)
}

func (g *generator) changeUnit() {
	s := g.pickSetting(func(s setting) bool { return s.hasUnit })
	switch {
	case strings.HasSuffix(s.key, "Size"):
		s.value = choose(g.random, "10Mi", "10mb", "1.5GB", "10M")
	case strings.HasSuffix(s.key, "connectionTimeout"): // a number of milliseconds
		s.value = choose(g.random, "30s", "30000ms")
	default:
		s.value = choose(g.random, "30 s", "30sec", "1.5s", "1h30m", "5min")
	}
}

func (g *generator) copyValue() {
	findInOther := func(s setting) int {
		return slices.IndexFunc(
			g.other.settings,
			func(other setting) bool { return other.key == s.key && other.block == s.block },
		)
	}
	s := g.pickSetting(func(s setting) bool { return s.isOwn && findInOther(s) >= 0 })
	s.value = g.other.settings[findInOther(*s)].value
}

func (g *generator) addKey() {
	g.after.settings = append(g.after.settings, choose(g.random,
		setting{key: "feature.imports", value: true},
		setting{key: "feature.invoicesV2", value: false},
		setting{key: "spring.datasource.hikari.minimumIdle", value: 2},
		setting{key: "logging.level.com.example.billing", value: "debug"},
		setting{key: "app.supportUrl", value: "https://support.example.com/help"},
		setting{key: "app.locales", value: []string{"en", "ja"}},
		setting{block: "search", key: "search.shards", value: 3},
	))
}

func (g *generator) changeHost() {
	s := g.pickSetting(
		func(s setting) bool { return strings.HasSuffix(s.key, ".host") || strings.HasSuffix(s.key, ".url") },
	)
	if text := fmt.Sprint(s.value); strings.HasPrefix(text, "jdbc:") {
		s.value = strings.Replace(text, ".internal", ".eu.internal", 1)
	} else { // a new host, or one that other tenants already use
		s.value = fmt.Sprintf("redis%d.cache.internal", g.random.IntN(6))
	}
}

func (g *generator) rotateCredential() {
	isCredential := func(s setting) bool { return strings.HasSuffix(s.key, "Key") || strings.HasSuffix(s.key, "password") }
	g.pickSetting(isCredential).value = generateToken(g.random)
}

func (g *generator) quoteNumber() {
	s := g.pickSetting(func(s setting) bool {
		_, isNumber := s.value.(int)
		return isNumber
	})
	s.value = fmt.Sprint(1 + g.random.IntN(100))
}
