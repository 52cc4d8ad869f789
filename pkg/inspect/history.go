package inspect

import (
	"context"
	"slices"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/observe"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/pipeline"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

// maxConcurrentVersionReads is how many source versions History reads at once.
const maxConcurrentVersionReads = 16

// Version is one version of one source.
type Version struct {
	Source    string    `json:"source"`
	ID        string    `json:"id"`
	CreatedAt time.Time `json:"saved"`
	Current   bool      `json:"current"`
	// Live marks the version that the deployed values come from, and Rejected one that has the rejected content of a
	// held key.
	Live     bool `json:"live"`
	Rejected bool `json:"rejected,omitempty"`
	// ValidationError is why apply would reject the document.
	ValidationError string `json:"refused,omitempty"`
	// Changes are relative to the source's previous version. Note says why there is none to compare with.
	Changes []AppDifference `json:"changes,omitempty"`
	Note    string          `json:"note,omitempty"`
}

// AppDifference is what changed for one app.
type AppDifference struct {
	App string `json:"app"`
	document.Difference
}

// Page selects a range of source versions, counted from the newest.
type Page struct{ Skip, Limit int }

type tierVersion struct {
	source.HistoryEntry

	tierIndex  int
	previousID string
}

// History returns the tenant's revisions, and a page of the versions of all its sources, newest first.
// It reads the versions on the page, and the one before each.
func (i *Inspector) History(
	ctx context.Context,
	tenant config.Tenant,
	op operation.Operation,
	page Page,
) ([]Result, error) {
	return i.inspectAll(ctx, "read", []config.Tenant{tenant}, op, func(request observe.Request, result *Result) error {
		run, decision, err := i.decide(ctx, request, result)
		if err != nil {
			return err
		}
		versions, err := pipeline.Evaluate(ctx, run, listTierVersions)
		if err != nil {
			return err
		}
		if len(versions) == 0 && len(run.Snapshot.State.Revisions) == 0 {
			return usererror.New("%s has no source with versions, and no revisions", tenant.Name).
				Hint("source versions need an aws-sm:// or aws-ssm:// source")
		}
		if err := i.describeRevisions(ctx, run.Snapshot, result); err != nil {
			return err
		}
		liveVersions := findLiveVersions(run.Snapshot, decision.Resolution, result)
		result.Details.OlderVersionCount = max(len(versions)-page.Skip-page.Limit, 0)
		versions = versions[min(page.Skip, len(versions)):min(page.Skip+page.Limit, len(versions))]
		comparer := versionComparer{loader: request.Loader, snapshot: run.Snapshot, operation: op}
		result.Details.Versions, err = parallel.Map(
			maxConcurrentVersionReads,
			versions,
			func(listed tierVersion) (Version, error) {
				tier := run.Snapshot.Details.Tiers[listed.tierIndex]
				identified := source.Version{Source: tier.Version.Source, ID: listed.ID}
				version := Version{
					Source:    tier.Config.Ref.String(),
					ID:        listed.ID,
					CreatedAt: listed.CreatedAt.UTC(),
					Current:   listed.Current,
					Live: liveVersions.Contains(
						identified,
					),
					Rejected: decision.Resolution.Holds.ListVersions().Contains(identified),
				}
				err := comparer.describe(ctx, listed, &version)
				return version, err
			},
		)
		return err
	})
}

func listTierVersions(reader *snapshot.Reader) ([]tierVersion, error) {
	tiers := reader.GetTiers()
	var versions []tierVersion
	for tierIndex, tier := range tiers {
		if tiers.FindFirstUse(tierIndex) != tierIndex {
			continue
		}
		for index, entry := range reader.GetHistory(tier) {
			if index > 0 {
				versions[len(versions)-1].previousID = entry.ID
			}
			versions = append(versions, tierVersion{HistoryEntry: entry, tierIndex: tierIndex})
		}
	}
	slices.SortStableFunc(versions, func(a, b tierVersion) int { return b.CreatedAt.Compare(a.CreatedAt) })
	return versions, nil
}

// versionComparer compares a version with the one before it, with the other tiers at their current versions.
type versionComparer struct {
	loader    *observe.Loader
	snapshot  *snapshot.Snapshot
	operation operation.Operation
}

func (c versionComparer) describe(ctx context.Context, listed tierVersion, version *Version) error {
	after, findings, err := c.resolve(ctx, listed.tierIndex, listed.ID)
	if errorFindings := findings.FilterBySeverity(document.Error); len(errorFindings) > 0 {
		version.ValidationError = errorFindings[0].Message
	}
	if listed.previousID == "" {
		version.Note = "the oldest version kept"
	}
	if err != nil || after == nil || listed.previousID == "" {
		return err
	}
	before, _, err := c.resolve(ctx, listed.tierIndex, listed.previousID)
	if before == nil {
		version.Note = "the version before it cannot be parsed"
		return err
	}
	differences := map[[2]string]document.Difference{}
	for _, app := range c.snapshot.Apps {
		hashes := [2]string{before[app].Hash, after[app].Hash}
		if _, isComputed := differences[hashes]; !isComputed {
			differences[hashes] = document.DiffPayloads(before[app].Payload, after[app].Payload)
		}
		if hashes[0] != hashes[1] {
			version.Changes = append(version.Changes, AppDifference{App: app, Difference: differences[hashes]})
		}
	}
	return nil
}

func (c versionComparer) resolve(
	ctx context.Context,
	tierIndex int,
	versionID string,
) (map[string]document.Value, document.Findings, error) {
	tiers := slices.Clone(c.snapshot.Details.Tiers)
	for index, tier := range tiers {
		if tiers.FindFirstUse(index) != tierIndex || tier.Version.ID == versionID {
			continue
		}
		content, err := c.loader.ReadVersion(ctx, tier.GetRef(versionID))
		if err != nil {
			return nil, nil, err
		}
		tiers[index] = snapshot.NewTier(tier.Config, content)
	}
	values, findings := c.snapshot.BuildStack(tiers, c.operation).Resolve()
	return values, findings, nil
}
