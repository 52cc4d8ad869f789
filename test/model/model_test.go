package model

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

const (
	seedsPerRound     = 4
	operationsPerSeed = 50
	initialAppCount   = 2
)

var (
	firstSeed      = flag.Uint64("seed", 1, "the first of the consecutive seeds to run")
	modelDuration  = flag.Duration("model-duration", 0, "how long each test starts further seeds")
	skipOperations = flag.String("skip-operations", "^$", "a regular expression for the operations to omit")
)

// model is a fleet, and the prediction of its state.
type model struct {
	*fixture

	random     *rand.Rand
	tenants    []*tenant
	valueCount int
	lastStamp  stampCommit
}

// operation is one kind of step.
type operation struct {
	name   string
	weight int
	// run returns false, and has no effect, if the operation does not apply or its result would be unspecified.
	run func(*model, *tenant) bool
}

// listOperations gives a higher weight to the operations that build a history, and to those that rarely apply.
func listOperations() []operation {
	return []operation{
		{"save own", 14, (*model).saveOwn},
		{"save shared", 6, (*model).saveShared},
		{"save equal content", 2, (*model).saveEqualContent},
		{"rotate", 5, (*model).rotatePassword},
		{"change unmapped key", 2, (*model).changeUnmappedKey},
		{"invalidate", 1, (*model).invalidateOwn},
		{"repair", 30, (*model).repairOwn},
		{"re-create source", 1, (*model).recreateSource},
		{"pipeline", 14, (*model).runPipeline},
		{"pipeline --all", 6, (*model).runFleetPipeline},
		{"rejected delivery", 3, (*model).rejectDelivery},
		{"killed run", 4, (*model).killPipeline},
		{"saved plan", 3, (*model).applySavedPlan},
		{"review branch", 5, (*model).proposeChange},
		{"add app", 2, (*model).addApp},
		{"prune", 1, (*model).pruneSecrets},
		{"start pods", 2, (*model).startPods},
		{"rollback", 8, (*model).rollBackLatest},
		{"rollback --key", 5, (*model).rollBackKey},
		{"rollback --to-revision", 8, (*model).rollBackToRevision},
		{"rollback --tier", 20, (*model).rollBackTier},
		{"git revert", 8, (*model).revertCommit},
		{"resume", 4, (*model).resumeAll},
		{"resume --key", 4, (*model).resumeKey},
		{"freeze", 3, (*model).freezeTenant},
		{"restore", 2, (*model).loseNamespace},
	}
}

func listApps() []string { return []string{"web", "api", "reports", "scheduler"} }

func TestModel(t *testing.T) {
	operations, servers := expandOperations(t), startEnvironment(t, testenv.Options{})
	runSeeds(t, seedsPerRound, func(t *testing.T, seed uint64) {
		t.Helper()
		runSeed(t, servers, operations, seed)
	})
}

// runSeeds runs rounds of seedCount concurrent subtests: one, or more until -model-duration has passed.
func runSeeds(t *testing.T, seedCount uint64, run func(*testing.T, uint64)) {
	t.Helper()
	deadline := time.Now().Add(*modelDuration)
	for round := uint64(0); round == 0 || time.Now().Before(deadline) && !t.Failed(); round++ {
		var group sync.WaitGroup
		for offset := range seedCount {
			seed := *firstSeed + round*seedCount + offset
			group.Go(func() { t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) { run(t, seed) }) })
		}
		group.Wait()
	}
}

// expandOperations repeats each operation that is not skipped by its weight.
func expandOperations(t *testing.T) []operation {
	t.Helper()
	skipped, err := regexp.Compile(*skipOperations)
	if err != nil {
		t.Fatalf("-skip-operations: %v", err)
	}
	var operations []operation
	for _, candidate := range listOperations() {
		if !skipped.MatchString(candidate.name) {
			operations = append(operations, slices.Repeat([]operation{candidate}, candidate.weight)...)
		}
	}
	return operations
}

func runSeed(t *testing.T, servers *environment, operations []operation, seed uint64) {
	t.Helper()
	delivery := []deliveryMode{deliveryGit, deliveryPlugin}[seed%2]
	m := &model{fixture: newFixture(t, servers, delivery, seed), random: rand.New(rand.NewPCG(seed, 0))}
	defer m.logSteps("TestModel", seed)
	m.onboardTenants()
	target := m.tenants[0]
	for number := 1; number <= operationsPerSeed; {
		// Consecutive operations usually have the same tenant, so that its holds overlap.
		if m.random.IntN(8) == 0 {
			target = pickElement(m.random, m.tenants)
		}
		next, stepCount := pickElement(m.random, operations), len(m.steps)
		m.steps = append(m.steps, fmt.Sprintf("%d. %s", number, next.name))
		if !next.run(m, target) {
			m.steps = m.steps[:stepCount]
			continue
		}
		m.verifyFleet()
		number++
	}
	m.requireNoStoredCanary()
}

// onboardTenants saves the first version of each source, and delivers it.
func (m *model) onboardTenants() {
	for _, name := range m.tenantNames {
		t := &tenant{name: name, oracle: &oracle{apps: listApps()[:initialAppCount], delivered: content{}}}
		m.tenants = append(m.tenants, t)
		m.putPassword(t, m.generateValue())
		m.putOwn(t, m.generateDocument(name, fixedOwnPath, "db.url", "mail.from"))
		for _, app := range t.apps {
			m.createApp(name, app)
		}
	}
	m.putShared(m.generateDocument(sharedSecretName, fixedSharedPath, "db.pool.size", "mail.from", "region"))
	m.pushFiles()
	for _, t := range m.tenants {
		t.deliver(t.sources.resolve(t.apps))
		t.appendRevision(kindBaseline, "")
		t.receipt = sharedReceipt{version: 1}
		t.pendingCount = 0
	}
	m.completePipeline(m.tenants, m.buildPipelineCommand(nil, "--all"))
}

func (m *model) generateDocument(name string, paths ...string) document {
	generated := document{}
	for _, path := range paths {
		generated[documentKey{commonBlock, path}] = m.generateValue()
		m.logStep("create %s: %s = %q", name, path, generated[documentKey{commonBlock, path}])
	}
	return generated
}

func pickElement[Element any](random *rand.Rand, elements []Element) Element {
	return elements[random.IntN(len(elements))]
}
