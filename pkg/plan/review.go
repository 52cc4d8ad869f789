package plan

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
)

// validateProposal rejects a review branch if anything would reach the pods before it is merged.
func validateProposal(_ Input, p Plan) error {
	if !slices.ContainsFunc(p.Deliveries, func(delivery Delivery) bool { return delivery.Branch != "" }) {
		return nil
	}
	if slices.ContainsFunc(
		p.Deliveries,
		func(delivery Delivery) bool { return delivery.Deploys && delivery.Branch == "" },
	) {
		return usererror.New("--create-branch cannot hold back the Argo CD plugin, which needs no commit").
			Hint("review the change with `diff --out`, and deliver it with `apply --plan`")
	}
	for _, change := range p.Secrets {
		if change.Action == ActionUpdate && !change.SecretIsCurrent && change.Reason != ReasonDriftCorrection {
			return usererror.New("the new value of %s would overwrite Secret %s, and reach pods before the branch is merged", change.App, change.Injection.Secret).
				Hint("use immutable Secrets, or review the change with `diff --out` and deliver it with `sync --plan`")
		}
	}
	return nil
}

// validateVerifiable rejects waiting for a change that the run does not deliver, which could only end in a timeout.
func validateVerifiable(in Input, p Plan) error {
	isRequired := in.Operation.Verification == operation.VerificationRequired
	if !isRequired || len(p.ListRollingApps()) == 0 || isDeployed(p.Deliveries) {
		return nil
	}
	return usererror.New("this run waits for the rollout of %s, but delivers no hash", p.Subject.Tenant).
		Hint("use sync, or apply with --argocd")
}
