package script

import (
	"context"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

// Command is a script command, as testscript calls it.
type Command = func(ts *testscript.TestScript, negated bool, args []string)

// Suite is the state that the scripts of one directory share.
type Suite struct {
	// Cluster runs the controllers.
	Cluster *testenv.Cluster
	// BinaryPath is the path of the binary under test.
	BinaryPath string
	// ModuleRoot is the module's root directory.
	ModuleRoot string
	// Env adds to the environment of every script.
	Env []string
	// Commands adds to those of this package.
	Commands map[string]Command
	// SQS replaces the fake SQS of every script, unless it is nil.
	SQS http.Handler
	// HasKubelet means that a real kubelet runs the pods, so that start-agents starts no stand-in for it.
	HasKubelet bool
}

// State is the state of one running script.
type State struct {
	*testenv.Sandbox

	Suite *Suite
	// Context is canceled when the test ends.
	Context context.Context //nolint:containedctx // testscript passes none to its commands

	loops   map[string]*testenv.Loop
	queue   *testenv.Queue
	webhook *webhook
}

type stateKey struct{}

// GetState returns the state of a running script.
func GetState(ts *testscript.TestScript) *State {
	return ts.Value(stateKey{}).(*State)
}

// NewSuite builds the binary and starts a cluster. Both are removed when the test ends.
func NewSuite(t *testing.T) *Suite {
	t.Helper()
	root, err := testenv.FindModuleRoot(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	binaryPath, err := testenv.BuildProduct(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	cluster, err := testenv.StartCluster(t.Context(), testenv.Options{Controllers: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := cluster.Stop(); err != nil {
			t.Error(err)
		}
	})
	return &Suite{Cluster: cluster, BinaryPath: binaryPath, ModuleRoot: root}
}

// Run runs each script in dir as a subtest. With update, a failing cmp rewrites the script's golden file.
func (s *Suite) Run(t *testing.T, dir string, update bool) {
	t.Helper()
	commands := map[string]Command{
		"tiersecret":       DisallowNegation(runTiersecret),
		"expect-exit":      DisallowNegation(expectExit),
		"assert-no-canary": DisallowNegation(assertNoCanary),
		"print-requests":   DisallowNegation(printRequests),
		"fail-requests":    DisallowNegation(failRequests),
		"limit-in-flight":  DisallowNegation(limitInFlight),
		"sm":               DisallowNegation(runSecretsManagerCommand),
		"sqs":              DisallowNegation(runSQSCommand),
		"webhook":          DisallowNegation(runWebhookCommand),
		"watch":            DisallowNegation(runWatchCommand),
		"kube":             runKubeCommand,
		"write-tenant":     DisallowNegation(writeTenant),
		"replace":          DisallowNegation(replaceInFile),
		"envsubst":         DisallowNegation(substituteVariables),
		"store-stdout":     DisallowNegation(storeStdout),
		"start-agents":     DisallowNegation(startAgents),
		"start-app":        DisallowNegation(startApp),
		"create-remote":    DisallowNegation(createRemote),
	}
	maps.Copy(commands, s.Commands)
	testscript.Run(t, testscript.Params{
		Dir:                dir,
		Cmds:               commands,
		UpdateScripts:      update,
		RequireUniqueNames: true,
		Setup:              func(env *testscript.Env) error { return s.setUpScript(t.Context(), env) },
	})
}

func (s *Suite) setUpScript(ctx context.Context, env *testscript.Env) error {
	sandbox, err := s.Cluster.NewSandbox()
	if err != nil {
		return err
	}
	env.Defer(func() {
		if err := sandbox.Close(); err != nil {
			env.T().Fatal(err)
		}
	})
	sandbox.Env = append(append(sandbox.Env, "REPO="+s.ModuleRoot, "PRODUCT="+s.BinaryPath), s.Env...)
	for _, variable := range sandbox.Env {
		name, value, _ := strings.Cut(variable, "=")
		env.Setenv(name, value)
	}
	if s.SQS != nil {
		sandbox.Store.SQS = s.SQS
	}
	env.Values[stateKey{}] = &State{Sandbox: sandbox, Suite: s, Context: ctx, loops: map[string]*testenv.Loop{}}
	return nil
}

// DisallowNegation returns a command that fails if it is prefixed with "!".
func DisallowNegation(run func(ts *testscript.TestScript, args []string)) Command {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated {
			ts.Fatalf(`this command takes no "!"; to expect a failure of the product, use "expect-exit N tiersecret"`)
		}
		run(ts, args)
	}
}

// ValidateArgs fails the script unless args match usage, which has one word per argument: NAME, [OPTIONAL] or
// REPEATED... last.
func ValidateArgs(ts *testscript.TestScript, args []string, usage string) {
	maxCount := len(strings.Fields(usage))
	minCount := maxCount - strings.Count(usage, "[")
	if len(args) < minCount || len(args) > maxCount && !strings.Contains(usage, "...") {
		ts.Fatalf("expected the arguments %q, got %q", usage, args)
	}
}
