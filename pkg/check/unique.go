package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/wording"
	"github.com/tiersecret/kubectl-tiersecret/pkg/spring"
)

// findDuplicates compares each edited key of UniqueKeys with the other tenants.
// Their sources show an edit that another shard is delivering, and the cluster shows a value that is held.
func (c *checker) findDuplicates() []problem {
	var problems []problem
	for _, e := range c.edits {
		if !c.UniqueKeys.Match(e.name) || e.leaf.IsEmpty() || spring.HasPlaceholder(string(e.text.Reveal())) {
			continue
		}
		var holders []string
		failures := map[string]error{}
		for _, origin := range []Origin{FromCluster, FromSources} {
			values := c.Fleet.GetFleetValues(FleetQuery{ScopeAll, origin})
			holders = append(holders, values.Index.ListOthersWithText(e.name, e.text, c.Matcher.Name)...)
			maps.Copy(failures, values.Errors)
		}
		delete(failures, c.Matcher.Name)
		slices.Sort(holders)
		if len(holders) > 0 {
			predicate := "must be unique, and has the same value as in " + wording.FormatList(slices.Compact(holders))
			const hint = "give this tenant a value of its own"
			problems = append(problems, newError(CodeNotUnique, e.leaf, predicate, hint))
		} else if len(failures) > 0 {
			problems = append(problems, newUnreadableError(e, failures))
		}
	}
	return problems
}

func newUnreadableError(e edit, failures map[string]error) problem {
	tenants := slices.Sorted(maps.Keys(failures))
	cause := failures[tenants[0]]
	unread := cmp.Or(wording.FormatList(tenants), "the other tenants")
	predicate := fmt.Sprintf("must be unique, and cannot be compared with %s: %v", unread, cause)
	hint := "uniqueKeys needs to read the sources and the Secrets of every tenant"
	if remedy := usererror.GetHint(cause); remedy != "" {
		hint += "; " + remedy
	}
	return newError(CodeNotUnique, e.leaf, predicate, hint)
}
