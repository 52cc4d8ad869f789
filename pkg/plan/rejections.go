package plan

import (
	"errors"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
)

// rejectionSkipReason is the SkipReason of an app that a delivery has rejected.
const rejectionSkipReason = "its manifests cannot be injected"

// HasRejectedApps reports whether the plan omits an app that a delivery has rejected.
func (p Plan) HasRejectedApps() bool { return hasRejectedApps(p.Deliveries) }

func hasRejectedApps(deliveries []Delivery) bool {
	return slices.ContainsFunc(deliveries, func(delivery Delivery) bool { return len(delivery.RejectedApps) > 0 })
}

// findRejection returns why the deliveries have rejected the app, or nil.
func (p planner) findRejection(app string) error {
	var errs []error
	for _, delivery := range p.deliveries {
		errs = append(errs, delivery.RejectedApps[app])
	}
	return errors.Join(errs...)
}

// joinRejections returns the errors of the rejected apps. A rollback is complete without an app that it does not change.
func (p planner) joinRejections(changes []SecretChange) error {
	var errs []error
	for _, change := range changes {
		isUnaffected := p.Operation.Kind == operation.Rollback && change.Injection == p.getLatest().Apps[change.App]
		if !isUnaffected {
			errs = append(errs, p.findRejection(change.App))
		}
	}
	return errors.Join(errs...)
}

// deliversAllApps reports whether the plan can show that the deliveries carry every app's value.
func (p planner) deliversAllApps() bool { return !p.isPartial() && !hasRejectedApps(p.deliveries) }

// recordsValue reports whether the plan's revision has the change's injection. A reversal has it even for a skipped
// app, because its hold keeps the revision's values, and a later run must converge on them.
func (p planner) recordsValue(change SecretChange) bool {
	isReversed := p.Resolution.Revision.Cause.IsReversal() && p.findRejection(change.App) != nil
	return change.SkipReason == "" || isReversed
}
