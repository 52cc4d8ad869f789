package stamp

import (
	"errors"
	"io/fs"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/patchfile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

// scanCache has the parsed files of one tenant's apps. It is too large to keep for each tenant of a fleet.
type scanCache struct {
	// repo is nil if openErr is set.
	repo    *appdir.Repo
	openErr error
	byPath  parallel.Memo[string, *scanResult]
	patches parallel.Memo[string, storedPatch]
}

// storedPatch is a generated patch in the repository. It is zero if there is none.
type storedPatch struct {
	data    []byte
	content patchfile.Content
}

func newScanCache(root string) *scanCache {
	repo, err := appdir.OpenRepo(root)
	return &scanCache{repo: repo, openErr: err}
}

func (c *scanCache) getScan(source appdir.Source) (*scanResult, error) {
	return c.byPath.Get(source.Path, func() (*scanResult, error) { return scanSource(c.repo, source) })
}

func (c *scanCache) getPatch(path string) (storedPatch, error) {
	return c.patches.Get(path, func() (storedPatch, error) {
		data, err := c.repo.ReadFile(path, yamledit.MaxSize)
		if errors.Is(err, fs.ErrNotExist) {
			return storedPatch{}, nil
		}
		if err != nil {
			return storedPatch{}, err
		}
		content, err := patchfile.Decode(path, data)
		return storedPatch{data, content}, err
	})
}

// ForTenant returns a Planner that parses each file once, however often it observes or plans one tenant's apps.
func (p *Planner) ForTenant() *Planner {
	planner := *p
	planner.scans = newScanCache(p.root)
	return &planner
}
