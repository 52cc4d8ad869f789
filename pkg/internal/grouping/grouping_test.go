package grouping_test

import (
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/grouping"
)

func TestByKeyKeepsTheOrder(t *testing.T) {
	t.Parallel()
	actual := grouping.ByKey([]string{"web", "mail", "api", "jobs", "db"}, func(name string) int { return len(name) })
	if diff := gocmp.Diff([][]string{{"web", "api"}, {"mail", "jobs"}, {"db"}}, actual); diff != "" {
		t.Error(diff)
	}
}
