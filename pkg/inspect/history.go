package inspect

import (
	"context"
	"fmt"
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

// Page selects a range of source versions, counted from the newest. Since, unless it is zero, omits the older versions
// and revisions.
type Page struct {
	Skip, Limit int
	Since       time.Time
}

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
		if err := i.describeRevisions(ctx, run.Snapshot, RevisionFilter{Since: page.Since}, result); err != nil {
			return err
		}
		liveVersions := findLiveVersions(run.Snapshot, decision.Resolution, result)
		versions = slices.DeleteFunc(
			versions,
			func(listed tierVersion) bool { return listed.CreatedAt.Before(page.Since) },
		)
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
	tiers, err := c.readTiers(ctx, listed.tierIndex, listed.ID)
	if err != nil {
		return err
	}
	after, findings := c.snapshot.BuildStack(tiers, c.operation).Resolve()
	if errorFindings := findings.FilterBySeverity(document.Error); len(errorFindings) > 0 {
		version.ValidationError = errorFindings[0].Message
	}
	if listed.previousID == "" {
		version.Note = "the oldest version kept"
	}
	if after == nil || listed.previousID == "" {
		return nil
	}
	previousTiers, err := c.readTiers(ctx, listed.tierIndex, listed.previousID)
	if err != nil {
		return err
	}
	before, _ := c.snapshot.BuildStack(previousTiers, c.operation).Resolve()
	if before == nil {
		version.Note = "the version before it cannot be parsed"
		return nil
	}
	differences := map[string]document.Difference{}
	for _, app := range c.snapshot.Apps {
		if before[app].Hash == after[app].Hash {
			continue
		}
		public := c.snapshot.GetPublicKeys(app, slices.Concat(tiers, previousTiers)...)
		key := fmt.Sprint(before[app].Hash, " ", after[app].Hash, public.Rotating)
		if _, isComputed := differences[key]; !isComputed {
			difference := document.DiffPayloads(before[app].Payload, after[app].Payload)
			differences[key] = public.AddValues(difference, before[app].Payload, after[app].Payload)
		}
		version.Changes = append(version.Changes, AppDifference{App: app, Difference: differences[key]})
	}
	return nil
}

// readTiers returns the current tiers, with the source of the one at tierIndex at the version.
func (c versionComparer) readTiers(ctx context.Context, tierIndex int, versionID string) (snapshot.Tiers, error) {
	tiers := slices.Clone(c.snapshot.Details.Tiers)
	for index, tier := range tiers {
		if tiers.FindFirstUse(index) != tierIndex || tier.Version.ID == versionID {
			continue
		}
		content, err := c.loader.ReadVersion(ctx, tier.GetRef(versionID))
		if err != nil {
			return nil, err
		}
		tiers[index] = snapshot.NewTier(tier.Config, content)
	}
	return tiers, nil
}
