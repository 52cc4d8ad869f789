package document_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// drawCollidingMembers returns the members of an object whose keys are often one property to Spring.
func drawCollidingMembers(t *rapid.T, depth int) []string {
	keys := []string{"a", "A", "b", "c", "d", "e", "a.b", "a-b", "ab", "a[0]", "[a.b]", "b.c", "0", "*", ""}
	leaves := []string{`1`, `null`, `{}`, `[]`, `[1,2]`, `[{"a":1,"A":2}]`, `"8f3Kq9Zx7Lw2Pv5Nc1Rt6Yb4"`}
	var members []string
	for _, key := range rapid.SliceOfNDistinct(rapid.SampledFrom(keys), 0, 4, rapid.ID).Draw(t, "keys") {
		value := rapid.SampledFrom(leaves).Draw(t, "leaf")
		if depth > 0 && rapid.Bool().Draw(t, "isObject") {
			value = "{" + strings.Join(drawCollidingMembers(t, depth-1), ",") + "}"
		}
		members = append(members, fmt.Sprintf("%q:%s", key, value))
	}
	return members
}

func TestListFindingsEqualsResolve(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		stack := document.Stack{Tenant: "t", Apps: []string{"web", "api", "job"}}
		stack.Formats.SetAppFormat("job", naming.AppFormat{Format: naming.FormatFile, MountPath: "/c.json"})
		// A long name lowers the limit of a value, so that some values exceed it.
		stack.Env = strings.Repeat("E", 131072-rapid.SampledFrom([]int{60, 200, 100_000}).Draw(t, "limit"))
		for index := range rapid.IntRange(1, 3).Draw(t, "tierCount") {
			var blocks []string
			for _, apps := range []string{"web", "web, job"} {
				blocks = append(blocks, fmt.Sprintf("%q:{%s}", apps, strings.Join(drawCollidingMembers(t, 2), ",")))
			}
			members := append(drawCollidingMembers(t, 2), `"_perApp":{`+strings.Join(blocks, ",")+"}")
			text := sensitive.New([]byte("{" + strings.Join(members, ",") + "}"))
			tier := document.Tier{Document: document.Parse(fmt.Sprint("tier", index), text)}
			if rapid.Bool().Draw(t, "isLimited") {
				tier.Apps = []string{"web", "job"}
			}
			stack.Tiers = append(stack.Tiers, tier)
		}
		_, expected := stack.Resolve()
		if actual := stack.ListFindings(); !slices.EqualFunc(expected, actual, isSameFinding) {
			t.Fatal(cmp.Diff(expected, actual))
		}
	})
}

func isSameFinding(a, b document.Finding) bool {
	return a.Severity == b.Severity && a.String() == b.String()
}
