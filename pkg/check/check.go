// Package check finds the wrong values among those that a tenant's apps are about to get. It is pure.
// A finding has key paths, positions and tenants' names, and nothing else about a value.
package check

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/schema"
	"github.com/tiersecret/kubectl-tiersecret/pkg/spring"
	"github.com/tiersecret/kubectl-tiersecret/pkg/tenantname"
)

// Rules are the files that describe an app's value. Each may be nil.
type Rules struct {
	Schema   *schema.View
	Metadata *spring.Metadata
}

// Change is the next value of apps that have the same layers, rules and values.
type Change struct {
	Apps  []string
	Rules Rules
	// Next is nil for the value that the tenant's Stack gives the apps.
	Next *document.Value
	// Current is the delivered value. It is zero if there is none, or it is unknown.
	Current document.Value
	// Sibling is the delivered value of another app, if these apps are new. A key that it has is no edit.
	Sibling document.Value
}

// Tenant is what the checks know about one tenant.
type Tenant struct {
	Matcher tenantname.Matcher
	// Stack has the sources, which must have parsed.
	Stack      document.Stack
	UniqueKeys document.KeyPatterns
	// AllowedCodes are reported as warnings.
	AllowedCodes []string
	// IsDelivered reports that the tenant is known to have a value in the cluster, and IsNew that it is known to have none.
	IsDelivered, IsNew bool
	Fleet              Fleet
}

// Check returns the findings of all changes. They are incomplete if t.Fleet.IsIncomplete afterwards.
func (t Tenant) Check(changes []Change) document.Findings {
	collector := newCollector(t.AllowedCodes)
	if !t.IsDelivered {
		collector.add(t.findCopiedDocument(), t.Stack.Apps)
	}
	for _, change := range changes {
		collector.add(t.findReservedVariables(change), change.Apps)
		if !t.hasApplicableRule(change) || t.Fleet.IsIncomplete() {
			continue
		}
		collector.add(t.newChecker(change).listProblems(), change.Apps)
	}
	return collector.listFindings()
}

// hasApplicableRule saves merging the value of each app of a large tenant when nothing could be found in it.
func (t Tenant) hasApplicableRule(change Change) bool {
	hasSettings := change.Rules != Rules{} || len(t.UniqueKeys) > 0
	return hasSettings || !change.Current.IsEmpty() || t.getRunIndex(FromSources) != nil
}

// checker checks one Change.
type checker struct {
	Tenant
	rules Rules
	// sourced has the positions. current and baseline may be nil.
	sourced, next, current *document.Binding
	// baseline is current or, for a new app, its sibling.
	baseline *document.Binding
	// edits are the leaves of next that baseline lacks, or where it has other text.
	edits []edit
}

type edit struct {
	leaf *document.Binding
	name document.Name
	text sensitive.Bytes
	// isAdded reports that the baseline has no such key.
	isAdded bool
	// isOwn reports that a source of the tenant's own sets the key.
	isOwn bool
}

func (t Tenant) newChecker(change Change) *checker {
	c := &checker{Tenant: t, rules: change.Rules, sourced: t.Stack.Bind(change.Apps[0])}
	c.next = c.sourced
	if change.Next != nil {
		c.next = document.BindValue(*change.Next, c.sourced)
	}
	c.current = document.BindValue(change.Current, c.sourced)
	c.baseline = c.current
	if c.current == nil {
		c.baseline = document.BindValue(change.Sibling, c.sourced)
	}
	for leaf := range c.next.Leaves() {
		earlier, text := c.baseline.FindCounterpart(leaf), leaf.Text()
		if !earlier.IsLeaf() || !slices.Equal(earlier.Text().Reveal(), text.Reveal()) {
			c.edits = append(c.edits, edit{leaf, leaf.FullName(), text, !earlier.IsLeaf(), c.isOwnKey(leaf)})
		}
	}
	return c
}

func (c *checker) listProblems() []problem {
	if len(c.next.Members()) == 0 { // the apps have no config, or only files
		return nil
	}
	problems := slices.Concat(c.findReplacedTenants(), c.findDuplicates(), c.findTakenValues(), c.findRareKeys())
	if c.Fleet.IsIncomplete() {
		return nil
	}
	violations, hasSchemaType := c.findViolations(c.next)
	problems = append(problems, c.downgradeExisting(violations)...)
	problems = append(problems, c.findTypeChanges(c.next, hasSchemaType)...)
	problems = append(problems, c.findEmptiedValues()...)
	problems = append(problems, c.findRenamedKeys()...)
	problems = removeRedundant(problems)
	for index := range problems {
		problems[index].position = c.sourced.Locate(problems[index].at)
	}
	return problems
}

func (c *checker) isOwnKey(leaf *document.Binding) bool {
	origin := c.sourced.Locate(leaf).Document
	return slices.ContainsFunc(c.Stack.Tiers, func(tier document.Tier) bool {
		return tier.Document == origin && !tier.Shared
	})
}
