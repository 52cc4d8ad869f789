package orchestrate

import (
	"cmp"
	"context"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/resolve"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
	"github.com/tiersecret/kubectl-tiersecret/pkg/verify"
)

// runWave delivers the admitted changes to the tenants of one wave. It returns errStopped if no later wave may start.
func (w *waves) runWave(ctx context.Context, number int) error {
	members := w.selectTenants(func(tenant config.Tenant) bool {
		return tenant.Wave.Number == number && (w.isDeferred[tenant.Name] || w.progress[tenant.Name].AwaitsWave)
	})
	if len(members) == 0 {
		return nil
	}
	label := Progress{Wave: number, WaveCount: members[0].Wave.Count}
	if slices.ContainsFunc(members, w.awaitsEdit) {
		if err := w.awaitOtherShards(ctx, label, members); err != nil {
			return err
		}
	}
	for len(members) > 0 {
		if err := w.lookAgain(ctx, number); err != nil {
			return err
		}
		step, err := w.selectStep(ctx, label, members)
		if err == nil {
			err = w.runStep(ctx, step)
		}
		if err != nil {
			return err
		}
		members = slices.DeleteFunc(members, step.contains)
	}
	return w.validateAdmitted()
}

// step is the tenants of a wave that get a change, or are verified, at the same time.
type step struct {
	label   Progress
	tenants []config.Tenant
}

func (s step) contains(tenant config.Tenant) bool {
	_, found := slices.BinarySearchFunc(s.tenants, tenant.Name, func(member config.Tenant, name string) int {
		return cmp.Compare(member.Name, name)
	})
	return found
}

// lookAgain plans the waves up to number again, if the run has waited since. That delivers the tenants' own changes,
// records a git revert, and shows whether the shared change is still the admitted one.
func (w *waves) lookAgain(ctx context.Context, number int) error {
	if w.hasWaited && w.request.Review == nil {
		tenants := w.selectTenants(func(tenant config.Tenant) bool {
			_, isPlanned := w.progress[tenant.Name]
			return tenant.Wave.Number <= number && isPlanned && !w.isDeferred[tenant.Name]
		})
		if err := w.deliverStage(ctx, tenants, operation.StageRotations); err != nil {
			return err
		}
		w.hasWaited = false
		w.superviseOwnChanges(ctx, w.selectTenants(w.hasNewOwnChange), w.options)
		// A revert is recorded by that pass, so only the next one finds it in the fleet.
		if w.hasWaited || w.hasNewRejection(ctx, tenants) {
			if err := w.deliverStage(ctx, tenants, operation.StageRotations); err != nil {
				return err
			}
		}
		w.hasWaited = false
	}
	return w.validateAdmitted()
}

func (w *waves) hasNewOwnChange(tenant config.Tenant) bool {
	progress := w.progress[tenant.Name]
	return progress.Own.IsPending() && progress.Own.Verdict == "" && progress.Revision > w.results[tenant.Name].Revision
}

func (w *waves) hasNewRejection(ctx context.Context, tenants []config.Tenant) bool {
	reverted := slices.DeleteFunc(slices.Clone(tenants), func(tenant config.Tenant) bool {
		return len(w.progress[tenant.Name].Rejected) == 0
	})
	return slices.ContainsFunc(w.readRecords(ctx, reverted), func(r record) bool { return r.hasRejected(w.admitted) })
}

// validateAdmitted stops the waves if an admitted change has been rolled back, or the shared inputs have another one.
func (w *waves) validateAdmitted() error {
	for _, tenant := range w.tenants {
		for _, change := range w.progress[tenant.Name].SharedChanges {
			switch isAdmitted := w.admitted[change.Fingerprint]; {
			case isAdmitted && change.RejectedBy != "":
				const format = "%s has rolled back the shared change of %s, so it goes no further"
				return usererror.New(format, change.RejectedBy, change.Key).
					Hint("correct the keys that status shows as held in that tenant, and run the command again")
			case !isAdmitted && change.IsPendingEdit():
				w.stop("the shared change was replaced or withdrawn during the run; the next run starts over")
				return errStopped
			}
		}
	}
	return nil
}

// selectStep returns all of members, unless one must go first: one that an earlier run left unverified, or else one that
// can give evidence which is missing. The first wave is the configured risk, and needs none.
func (w *waves) selectStep(ctx context.Context, label Progress, members []config.Tenant) (step, error) {
	changes := map[string][]resolve.SharedChange{}
	var unfinished []config.Tenant
	for _, tenant := range members {
		changes[tenant.Name] = w.progress[tenant.Name].SharedChanges
		if w.awaitsOnlyVerdict(tenant) {
			unfinished = append(unfinished, tenant)
		}
	}
	if label.Wave == 1 || !slices.ContainsFunc(members, w.awaitsEdit) {
		return step{label, members}, nil
	}
	if len(unfinished) > 0 {
		return step{label, unfinished}, nil
	}
	fleet, err := w.request.Tenants.ListAll()
	if err != nil {
		return step{}, err
	}
	unproven := findUnproven(w.readRecords(ctx, fleet), changes)
	if len(unproven) > 0 && w.isInconclusive {
		w.stop("the shared change is unverified in the tenants that have it")
		return step{}, errStopped
	}
	if canary, found := w.findCanary(ctx, members, unproven); found {
		label.IsExtraCanary = true
		return step{label, []config.Tenant{canary}}, nil
	}
	return step{label, members}, nil
}

// findCanary returns the first of members in which an app with an unproven change has ready pods or, failing that, one
// that may have them.
func (w *waves) findCanary(
	ctx context.Context,
	members []config.Tenant,
	unproven map[string][]appDigest,
) (config.Tenant, bool) {
	candidates := slices.DeleteFunc(slices.Clone(members), func(tenant config.Tenant) bool {
		return len(unproven[tenant.Name]) == 0
	})
	var fallbacks []config.Tenant
	for chunk := range slices.Chunk(candidates, canaryChunkSize) {
		results, _ := parallel.Map(len(chunk), chunk, func(tenant config.Tenant) (verify.Result, error) {
			change := Change{Tenant: tenant, Progress: w.progress[tenant.Name]}.describe(state.Verification{})
			for _, key := range unproven[tenant.Name] {
				change.Injections[key.app] = w.progress[tenant.Name].Injections[key.app]
			}
			return w.Verifier.Look(ctx, change, tenant.Verification.Timeout), nil
		})
		for index, apps := range results {
			if slices.ContainsFunc(apps, func(app verify.AppResult) bool { return app.Health == status.HealthReady }) {
				return chunk[index], true
			}
			if slices.ContainsFunc(apps, func(app verify.AppResult) bool { return app.HasPods }) {
				fallbacks = append(fallbacks, chunk[index])
			}
		}
	}
	if len(fallbacks) == 0 {
		return config.Tenant{}, false
	}
	return fallbacks[0], true
}

// canaryChunkSize is the number of tenants whose pods are read at once in the search for a canary.
const canaryChunkSize = 8
