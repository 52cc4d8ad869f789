package cli

import (
	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
)

// validateChecks rejects a config with an invalid health check. All tenants have the same checks.
func validateChecks(tenants []config.Tenant) error {
	if len(tenants) == 0 {
		return nil
	}
	return tenants[0].Verification.ChecksErr
}

// validateRunnableChecks also rejects a health check that lacks its program, its variable or its file.
func (f *factory) validateRunnableChecks(tenants []config.Tenant) error {
	if err := validateChecks(tenants); err != nil || len(tenants) == 0 {
		return err
	}
	return f.checker.Validate(tenants[0].Verification.Checks)
}

// validateDeployChecks requires runnable checks only if the run verifies a change.
func (o *deployOptions) validateDeployChecks(tenants []config.Tenant) error {
	options := o.newOrchestrationOptions()
	isInWaves := options.UsesWaves && len(tenants) > 0 && tenants[0].Wave != nil
	if o.operation.Mode == operation.ModeApply && (options.Waits || isInWaves) {
		return o.validateRunnableChecks(tenants)
	}
	return validateChecks(tenants)
}
