package check

import (
	"unicode/utf8"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/wording"
	"github.com/tiersecret/kubectl-tiersecret/pkg/profile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/spring"
)

// otherTenantHint does not mention --allow, because nothing after this check would notice the mistake.
const otherTenantHint = "check that the document was not copied from another tenant, and restore this tenant's value"

// findReplacedTenants finds the values in which the name of another tenant has replaced this one's.
func (c *checker) findReplacedTenants() []problem {
	if c.current == nil {
		return nil
	}
	var problems []problem
	for _, e := range c.edits {
		before := c.Matcher.CountMentions(string(c.current.FindCounterpart(e.leaf).Text().Reveal()))
		if before.Own == 0 {
			continue
		}
		after := c.Matcher.CountMentions(string(e.text.Reveal()))
		if after.Own < before.Own && after.Other > before.Other {
			const predicate = "named this tenant, and now names another one"
			problems = append(problems, newError(CodeOtherTenant, e.leaf, predicate, otherTenantHint))
		}
	}
	return problems
}

// findTakenValues finds the keys that differ in all tenants of the run, and that take the text of another.
// The sources select the candidates. The cluster decides, because the sources already have the mistake.
func (c *checker) findTakenValues() []problem {
	var problems []problem
	for _, e := range c.edits {
		text := string(e.text.Reveal())
		isLong := utf8.RuneCountInString(text) >= profile.MinIdentifyingLength
		if e.leaf.Type() != document.TypeString || !isLong || !e.isOwn {
			continue
		}
		sources := c.getRunIndex(FromSources)
		if !sources.IsMostlyDistinct(e.name) {
			continue
		}
		holders := sources.ListOthersWithText(e.name, e.text, c.Matcher.Name)
		if len(holders) == 0 || spring.HasPlaceholder(text) {
			continue
		}
		predicate := "has the same value as in " + wording.FormatList(holders) + ", and differs in all other tenants"
		taken := newError(CodeOtherTenant, e.leaf, predicate, otherTenantHint)
		evidence, ignoredTenant := c.Fleet.GetFleetValues(FleetQuery{ScopeRun, FromCluster}).Index, ""
		if evidence == nil { // without the cluster, either tenant may be the one that changed
			taken.severity = document.Warning
			evidence, ignoredTenant = sources, c.Matcher.Name
		}
		isWidespread := evidence.CountOthersWithKey(e.name, c.Matcher.Name) >= MinRunSize-1
		if isWidespread && evidence.IsDistinct(e.name, ignoredTenant) {
			problems = append(problems, taken)
		}
	}
	return problems
}

// findCopiedDocument finds that the tenant's own sources name another tenant, and never this one. That is only a
// warning where the cluster was not read, because the value may have been accepted already.
func (t Tenant) findCopiedDocument() []problem {
	var first document.Position
	ownCount := 0
	for _, tier := range t.Stack.Tiers {
		if tier.Shared {
			continue
		}
		tier.Document.VisitStrings(func(position document.Position, text sensitive.Bytes) {
			mentions := t.Matcher.CountMentions(string(text.Reveal()))
			ownCount += mentions.Own
			if mentions.Other > 0 && first.Document == nil {
				first = position
			}
		})
	}
	if ownCount > 0 || first.Document == nil {
		return nil
	}
	severity := document.Warning
	if t.IsNew {
		severity = document.Error
	}
	return []problem{{
		severity: severity,
		code:     CodeOtherTenant,
		position: first,
		message:  "this value names another tenant, and none names " + t.Matcher.Name,
		hint:     otherTenantHint,
	}}
}
