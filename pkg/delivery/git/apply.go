package git

import (
	"context"
	"errors"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/gitrepo"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/stamp"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
)

// tenantEdits are the edits of one job whose Secrets hold their values.
type tenantEdits struct {
	delivery.Job
	jobIndex int
	edits    []plan.DeliveryChange
}

// Apply writes each tenant's files, all or none, or makes one commit and one push in each checkout.
func (s *session) Apply(ctx context.Context, jobs []delivery.Job) []error {
	errs := make([]error, len(jobs))
	var batches [][]tenantEdits
	batchIndexes := map[gitrepo.Repo]int{}
	for index, job := range jobs {
		tenant := tenantEdits{Job: job, jobIndex: index, edits: omitBlockedEdits(job.Plan.Changes, job.BlockedApps)}
		if len(tenant.edits) == 0 {
			continue
		}
		repo, _ := gitrepo.Find(job.Tenant.AppsDir)
		if _, isListed := batchIndexes[repo]; !isListed || s.Mode == ModeEdit {
			batchIndexes[repo], batches = len(batches), append(batches, nil)
		}
		batches[batchIndexes[repo]] = append(batches[batchIndexes[repo]], tenant)
	}
	batchErrs := parallel.Each(s.Parallelism, batches, func(_ int, batch []tenantEdits) error {
		if s.Mode == ModeEdit {
			return batch[0].writeFiles(ctx)
		}
		return s.markRetryable(s.commitBatch(ctx, batch))
	})
	for index, batch := range batches {
		for _, tenant := range batch {
			errs[tenant.jobIndex] = batchErrs[index]
		}
	}
	return errs
}

// ApplyRemovals has nothing to do, because users remove an app's manifests themselves.
func (*session) ApplyRemovals(context.Context, delivery.Job) error { return nil }

// omitBlockedEdits returns the edits with files, except those of blocked apps and those that share
// a file with an omitted edit, because that file contains the hash of a Secret that was not written.
func omitBlockedEdits(edits []plan.DeliveryChange, blockedApps map[string]bool) []plan.DeliveryChange {
	isPathBlocked := map[string]bool{}
	isOmitted := func(edit plan.DeliveryChange) bool {
		sharesBlockedFile := slices.ContainsFunc(
			edit.Files,
			func(file plan.FileEdit) bool { return isPathBlocked[file.AbsolutePath] },
		)
		if !blockedApps[edit.ID.Name] && !sharesBlockedFile {
			return len(edit.Files) == 0
		}
		for _, file := range edit.Files {
			isPathBlocked[file.AbsolutePath] = true
		}
		return true
	}
	edits = slices.Clone(edits)
	for previousCount := -1; previousCount != len(edits); {
		previousCount = len(edits)
		edits = slices.DeleteFunc(edits, isOmitted)
	}
	return edits
}

func (t tenantEdits) listFiles() []stamp.File {
	var files []stamp.File
	for _, edit := range t.edits {
		for _, file := range edit.Files {
			files = append(
				files,
				stamp.File{Path: file.AbsolutePath, Before: file.Before.Reveal(), After: file.After.Reveal()},
			)
		}
	}
	return files
}

func convertFile(file stamp.File) gitrepo.File {
	return gitrepo.File{Path: file.Path, Content: file.After, Delete: file.After == nil}
}

func (t tenantEdits) recordOutcome(outcome plan.Outcome) {
	for _, edit := range t.edits {
		t.Log.Record(edit.ID, outcome)
	}
}

func (t tenantEdits) writeFiles(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	err := stamp.Write(t.listFiles())
	t.recordOutcome(delivery.ClassifyWrite(err))
	return err
}

func (s *session) commitBatch(ctx context.Context, batch []tenantEdits) error {
	checkout, err := s.getCheckout(ctx, batch[0].Tenant)
	if err != nil {
		return err
	}
	var files []gitrepo.File
	for _, tenant := range batch {
		distinctFiles, err := stamp.Deduplicate(tenant.listFiles())
		if err != nil {
			return err
		}
		for _, file := range distinctFiles {
			files = append(files, convertFile(file))
		}
	}
	commit, err := checkout.CommitAndPush(ctx, files, formatMessage(s.operation.Kind, batch))
	for _, tenant := range batch {
		if errors.Is(err, gitrepo.ErrUnknownOutcome) {
			tenant.recordOutcome(plan.OutcomeUnknown)
		} else if commit.ID != "" {
			tenant.recordOutcome(plan.OutcomeDone)
			id := plan.ChangeID{Kind: plan.KindCommit, Name: commit.ID}
			tenant.Log.Append(
				plan.Event{Change: id, Outcome: plan.OutcomeDone, Pushed: commit.Pushed, Detail: tenant.Plan.Branch},
			)
		}
	}
	return err
}
