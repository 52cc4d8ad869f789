package pipeline

import (
	"context"
	"errors"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/resolve"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
)

// Review may reject or restrict a computed plan.
type Review func(plan.Input, *plan.Plan) error

// Decision is a tenant's plan, with what it was made from. After an error, Plan has only its Subject and Warnings.
type Decision struct {
	Resolution resolve.Resolution
	Draft      plan.Draft
	Plan       plan.Plan
	// Rejection is why Plan omits the tenant's edits but delivers its rotations, or omits some of its apps.
	Rejection error
}

type resolveFunc func(*snapshot.Reader) (resolve.Resolution, error)

// Decide plans the run's operation. review may be nil.
//
// If the tenant's edits are rejected, or one of its sources cannot be read, a rotation must still go out. The decision
// then has the plan for that, and the error as its Rejection.
func (r *Run) Decide(ctx context.Context, review Review) (Decision, error) {
	op := r.Connection.Operation
	resolver := resolve.New(op)
	if op.Kind.UpdatesOnlyState() {
		return r.decideStateUpdate(ctx, op, resolver)
	}
	decision, err := r.decideValues(ctx, op, resolver.Resolve, review)
	if err == nil || review != nil || !r.mayHaveRotation(op, err) {
		return decision, err
	}
	if op.Kind == operation.Sync {
		op.Kind = operation.Apply // without valid sources, nothing is known to be unused
	}
	rotation, rotationErr := r.decideValues(ctx, op, resolver.ResolveRotations, nil)
	if rotationErr != nil || !rotation.Plan.HasChanges() {
		return decision, err
	}
	rotation.Rejection = errors.Join(err, rotation.Rejection)
	return rotation, nil
}

func (r *Run) mayHaveRotation(op operation.Operation, err error) bool {
	delivers := op.Kind.FollowsSources() && (op.Kind.WritesSecrets() || op.Kind == operation.Stamp)
	return delivers && !IsReadError(err) && len(r.Snapshot.State.Revisions.GetLatest().RotatingKeys) > 0
}

// IsReadError reports whether err is a failure to read the cluster or a delivery, which a retry may resolve.
func IsReadError(err error) bool {
	classes := []error{
		cluster.ErrUnavailable,
		cluster.ErrForbidden,
		cluster.ErrConflict,
		delivery.ErrConflict,
		context.Canceled,
	}
	return slices.ContainsFunc(classes, func(class error) bool { return errors.Is(err, class) })
}

func (r *Run) decideStateUpdate(
	ctx context.Context,
	op operation.Operation,
	resolver *resolve.Resolver,
) (Decision, error) {
	decision, err := Evaluate(ctx, r, func(reader *snapshot.Reader) (Decision, error) {
		resolution, err := resolver.Resolve(reader)
		computed := plan.ComputeStateUpdate(plan.Input{Snapshot: reader, Operation: op, Resolution: resolution})
		return Decision{Resolution: resolution, Plan: computed}, err
	})
	return r.completeDecision(op, decision, err), err
}

func (r *Run) decideValues(
	ctx context.Context,
	op operation.Operation,
	resolveValues resolveFunc,
	review Review,
) (Decision, error) {
	decision, err := Evaluate(ctx, r, func(reader *snapshot.Reader) (Decision, error) {
		resolution, err := resolveValues(reader)
		if err != nil || resolution.Values == nil && reader.IsIncomplete() {
			return Decision{Resolution: resolution}, err
		}
		draft, err := plan.Prepare(plan.Input{Snapshot: reader, Operation: op, Resolution: resolution})
		return Decision{Resolution: resolution, Draft: draft}, err
	})
	if err == nil {
		err = r.checkEdits(ctx, op, &decision.Resolution)
	}
	if err == nil {
		r.plans, err = r.planDeliveries(ctx, op, decision)
	}
	if err == nil {
		decision.Plan, err = Evaluate(ctx, r, func(reader *snapshot.Reader) (plan.Plan, error) {
			return computePlan(
				plan.Input{Snapshot: reader, Operation: op, Resolution: decision.Resolution},
				decision.Draft,
				r.plans,
				review,
			)
		})
	}
	return r.completeDecision(op, decision, err), err
}

// planDeliveries plans no change for a rollback that takes nothing back.
func (r *Run) planDeliveries(ctx context.Context, op operation.Operation, decision Decision) ([]plan.Delivery, error) {
	plans := make([]plan.Delivery, len(r.Connection.Bindings))
	if op.Kind == operation.Rollback && len(decision.Resolution.Values) == 0 {
		return plans, nil
	}
	request := delivery.Request{
		Operation:      op,
		Specs:          decision.Draft.Specs,
		NewProjections: decision.Draft.NewProjections,
		Apps:           r.Snapshot.Apps,
		Recorded:       r.Snapshot.State.State,
	}
	for index, binding := range r.Connection.Bindings {
		var err error
		if plans[index], err = binding.Observation.Plan(ctx, request); err != nil {
			return nil, err
		}
	}
	return plans, nil
}

func computePlan(in plan.Input, draft plan.Draft, deliveries []plan.Delivery, review Review) (plan.Plan, error) {
	computed, err := plan.Compute(in, draft, deliveries)
	addPublicValues(in, &computed)
	if err == nil && review != nil {
		err = review(in, &computed)
	}
	if err == nil && in.Operation.Kind != operation.Inspect {
		err = plan.Validate(in, draft, computed)
	}
	return computed, err
}

// completeDecision gives the plan every stage's warnings. After an error it keeps only those, and the subject.
func (r *Run) completeDecision(op operation.Operation, decision Decision, err error) Decision {
	var warnings []string
	for _, warning := range slices.Concat(r.Snapshot.Warnings, decision.Resolution.Warnings, decision.Plan.Warnings) {
		if !slices.Contains(warnings, warning) {
			warnings = append(warnings, warning)
		}
	}
	if err != nil {
		decision.Plan = plan.Plan{Subject: plan.NewSubject(r.Snapshot, op, decision.Resolution)}
	}
	decision.Plan.Warnings = warnings
	decision.Rejection = decision.Plan.Rejection
	return decision
}
