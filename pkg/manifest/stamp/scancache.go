package stamp

import (
	"runtime"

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

// Prefetch parses the files of apps, which are one tenant's, and returns a Planner that plans from them.
// It needs no hash, so it can run while the source and the cluster are read. Plan reports any error.
func (p *Planner) Prefetch(apps []appdir.App) *Planner {
	planner, scans := *p, newScanCache(p.root)
	if planner.prefetched = scans; scans.openErr == nil {
		parallel.Each(runtime.GOMAXPROCS(0), apps, func(_ int, app appdir.App) error {
			source, err := scans.repo.Locate(app)
			if err == nil && source.Kind != appdir.KindHelm {
				_, err = scans.getScan(source)
			}
			return err
		})
	}
	return &planner
}
