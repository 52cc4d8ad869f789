package plan_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

const tenKeys = `{"a":1,"b":1,"c":1,"d":1,"e":1,"f":1,"g":1,"h":1,"i":1,"j":1,"_perApp":{"web":{"a":2}}}`

// guardCase changes a tenant that has had a sync of tenKeys.
type guardCase struct {
	change func(*fixture)
	// expectedError is empty if the plan is accepted.
	expectedError string
	// guard is set if lifting it makes the plan accepted.
	guard operation.Guard
}

func runGuardCases(t *testing.T, isImmutable bool, testCases map[string]guardCase) {
	t.Helper()
	for name, testCase := range testCases {
		t.Run(name, func(t *testing.T) {
			f := newFixture()
			f.tenant.Immutable = isImmutable
			f.save(tenKeys)
			f.applyPlan(t)
			testCase.change(f)
			_, _, err := f.computePlan(t)
			assertError(t, err, testCase.expectedError)
			if testCase.guard != "" {
				assertError(t, err, "--"+string(testCase.guard))
				f.lift(testCase.guard)
				_, _, err = f.computePlan(t)
				assertError(t, err, "")
			}
		})
	}
}

func saveDocument(text string) func(*fixture) { return func(f *fixture) { f.save(text) } }

func editDocument(f *fixture) { f.save(strings.Replace(tenKeys, `"b":1`, `"b":2`, 1)) }

func TestGuardsOfDocument(t *testing.T) {
	runGuardCases(t, true, map[string]guardCase{
		"emptied":            {saveDocument(`{}`), "gives no app any config", operation.GuardEmpty},
		"no common keys":     {saveDocument(`{"_perApp":{"web":{"a":2}}}`), "outside _perApp", operation.GuardRemovals},
		"six of ten removed": {saveDocument(`{"a":1,"b":1,"c":1,"d":1}`), "6 of the 10", operation.GuardRemovals},
		"half removed":       {change: saveDocument(`{"a":1,"b":1,"c":1,"d":1,"e":1}`)},
		"an app is renamed, and its block is not": {
			func(f *fixture) { f.tenant.Apps = []string{"api", "frontend"} },
			"a block for web",
			operation.GuardUnknownApps,
		},
		"an app without a block is renamed": {change: func(f *fixture) { f.tenant.Apps = []string{"backend", "web"} }},
	})
}

func TestGuardsOfConfig(t *testing.T) {
	renameVariable := func(f *fixture) { f.tenant.Names.Env = "CONFIG" }
	setFormat := func(f *fixture) { f.tenant.Formats.Default.Format = naming.FormatEnv }
	runGuardCases(t, true, map[string]guardCase{
		"another source": {
			func(f *fixture) { f.tenant.Tiers[0].Ref.Name = "other" },
			"aws-sm://t",
			operation.GuardConfig,
		},
		"other names": {renameVariable, "does not match the recorded one", operation.GuardConfig},
		"a preview":   {change: func(f *fixture) { renameVariable(f); f.operation.Mode = operation.ModePreview }},
		"a dry run": {
			change:        func(f *fixture) { renameVariable(f); f.operation.Mode = operation.ModeDryRun },
			expectedError: "does not match the recorded one",
		},
		"an edit in a current checkout": {change: setFormat},
		"an edit in an outdated checkout": {
			change: func(f *fixture) { setFormat(f); f.checkout.IsBehind = true }, expectedError: "git pull",
		},
		"an edit in a checkout without its remote": {
			func(f *fixture) { setFormat(f); f.checkout.Err = errors.New("no remote") },
			"no remote",
			operation.GuardConfig,
		},
		"an edit without a config file": {
			func(f *fixture) { setFormat(f); f.tenant.ConfigPath = "" }, "does not match", operation.GuardConfig,
		},
		"a copied namespace": {
			change:        func(f *fixture) { f.tenant.Namespace = "copy" },
			expectedError: "a copy of those",
		},
		"a copied namespace without the state": {
			change:        func(f *fixture) { f.tenant.Namespace, f.state = "copy", state.Observed{} },
			expectedError: "a copy of those",
		},
		"another cluster": {
			change:        func(f *fixture) { clear(f.secrets); f.state = state.Observed{} },
			expectedError: "has no record of",
		},
	})
}

func TestGuardsOfDelivery(t *testing.T) {
	runGuardCases(t, true, map[string]guardCase{
		"stamp of current Secrets": {change: func(f *fixture) { f.operation.Kind = operation.Stamp }},
		"stamp before apply": {
			change:        func(f *fixture) { editDocument(f); f.operation.Kind = operation.Stamp },
			expectedError: "do not hold the source's value yet",
		},
		"a wait without a delivery": {
			change: func(f *fixture) {
				editDocument(f)
				f.operation.Verification, f.delivery.Deploys = operation.VerificationRequired, false
			},
			expectedError: "delivers no hash",
		},
		"a review branch": {change: func(f *fixture) { editDocument(f); f.delivery.Branch = "review" }},
	})
}

func TestGuardsOfFixedNames(t *testing.T) {
	leaveFixedNames := func(workloadName string) func(*fixture) {
		return func(f *fixture) {
			editDocument(f)
			f.tenant.Immutable = true
			f.workloads.Objects = []workloadstate.Object{{Name: workloadName, Secrets: []string{"t-web-info"}}}
		}
	}
	runGuardCases(t, false, map[string]guardCase{
		"a review branch": {
			change:        func(f *fixture) { editDocument(f); f.delivery.Branch = "review" },
			expectedError: "would overwrite Secret",
		},
		"the app's workload reads the Secret": {change: leaveFixedNames("web")},
		"another workload reads the Secret":   {change: leaveFixedNames("backup"), expectedError: "keep the old value"},
		"immutable by default": {
			func(f *fixture) { f.tenant.Immutable, f.tenant.ImmutableIsDefault = true, true },
			"immutable: false", operation.GuardConfig,
		},
		"an unmanaged Secret": {
			func(f *fixture) { f.getWebSecret().Tenant = "" }, "is not managed", operation.GuardUnmanaged,
		},
		"another tenant's Secret": {
			change: func(f *fixture) { f.getWebSecret().Tenant = "u" }, expectedError: `of tenant "u"`,
		},
		"a controlled Secret": {
			change:        func(f *fixture) { f.getWebSecret().Controller = "ExternalSecret web" },
			expectedError: "is controlled by ExternalSecret web",
		},
		"an immutable Secret with another value": {
			change:        func(f *fixture) { editDocument(f); f.getWebSecret().Immutable = true },
			expectedError: "is immutable and holds another value",
		},
	})
}
