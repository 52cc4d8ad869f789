package stamp

import (
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
)

// scanCache has the parsed files of one tenant's apps. It is too large to keep for each tenant of a fleet.
type scanCache struct {
	// repo is nil if openErr is set.
	repo    *appdir.Repo
	openErr error
	byPath  parallel.Memo[string, *scanResult]
}

func newScanCache(root string) *scanCache {
	repo, err := appdir.OpenRepo(root)
	return &scanCache{repo: repo, openErr: err}
}

func (c *scanCache) getScan(source appdir.Source) (*scanResult, error) {
	return c.byPath.Get(source.Path, func() (*scanResult, error) { return scanSource(c.repo, source) })
}

// ForTenant returns a Planner that parses each file once, however often it observes or plans one tenant's apps.
func (p *Planner) ForTenant() *Planner {
	planner := *p
	planner.scans = newScanCache(p.root)
	return &planner
}
