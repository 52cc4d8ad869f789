package git

import (
	"context"
	"errors"
	"maps"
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
	target   *target
	edits    []stamp.Edit
}

// Apply writes each tenant's files, all or none, or makes one commit and one push in each checkout.
func (s *session) Apply(ctx context.Context, jobs []delivery.Job) []error {
	errs := make([]error, len(jobs))
	byCheckout := map[*gitrepo.Checkout][]tenantEdits{}
	for index, job := range jobs {
		tenant := tenantEdits{Job: job, jobIndex: index, target: job.Target.(*target)}
		tenant.edits = omitBlockedEdits(tenant.target.edits, job.BlockedApps)
		if len(tenant.edits) > 0 {
			byCheckout[tenant.target.checkout] = append(byCheckout[tenant.target.checkout], tenant)
		}
	}
	uncommitted := byCheckout[nil]
	delete(byCheckout, nil)
	for index, err := range parallel.Each(s.Parallelism, uncommitted, func(_ int, tenant tenantEdits) error { return tenant.writeFiles(ctx) }) {
		errs[uncommitted[index].jobIndex] = err
	}
	batches := slices.Collect(maps.Values(byCheckout))
	for index, err := range parallel.Each(s.Parallelism, batches, func(_ int, batch []tenantEdits) error { return commitBatch(ctx, batch) }) {
		for _, tenant := range batches[index] {
			errs[tenant.jobIndex] = tenant.target.markRetryable(err)
		}
	}
	return errs
}

func (t tenantEdits) listFiles() []stamp.File {
	var files []stamp.File
	for _, edit := range t.edits {
		files = append(files, edit.Files...)
	}
	return files
}

func (t tenantEdits) recordOutcome(outcome plan.Outcome) {
	for _, edit := range t.edits {
		t.Log.Record(plan.ChangeID{Kind: plan.KindEdit, Name: edit.App}, outcome)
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

func commitBatch(ctx context.Context, batch []tenantEdits) error {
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
	commit, err := batch[0].target.checkout.CommitAndPush(ctx, files, formatMessage(batch))
	for _, tenant := range batch {
		if errors.Is(err, gitrepo.ErrUnknownOutcome) {
			tenant.recordOutcome(plan.OutcomeUnknown)
		} else if commit.ID != "" {
			tenant.recordOutcome(plan.OutcomeDone)
			tenant.Log.Append(plan.Event{Change: plan.ChangeID{Kind: plan.KindCommit, Name: commit.ID}, Outcome: plan.OutcomeDone, Pushed: commit.Pushed, Detail: tenant.Plan.Branch})
			tenant.target.isPushed = commit.Pushed && tenant.Plan.Branch == ""
		}
	}
	return err
}
