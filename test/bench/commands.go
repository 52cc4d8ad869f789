package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

const (
	commandLatency = 20 * time.Millisecond
	// singleRunCount is how many tenants go through the steps by themselves, for a median.
	singleRunCount = 3

	deploymentTemplate = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[2]s}
spec:
  selector: {matchLabels: {app: %[2]s}}
  template:
    metadata: {labels: {app: %[2]s}}
    spec:
      containers:
      - name: %[2]s
        image: app
        env: [{name: %[3]s, valueFrom: {secretKeyRef: {name: %[1]s, key: %[3]s}}}]
`
)

// commandStep is a row of the table. Each step starts from the state that the earlier ones leave.
type commandStep struct {
	label string
	// singleArgs and fleetArgs are empty if the command has no such form. In them, TENANTS stands for the names.
	singleArgs, fleetArgs string
	// setup runs untimed, and may be nil.
	setup func(tenants ...string)
}

// commandCost is what one run takes. Its CPU time includes that of kubectl, git and the builds.
type commandCost struct {
	duration, cpuTime        time.Duration
	requestCount, buildCount int
}

func (c commandCost) String() string {
	if c.duration == 0 {
		return "\t\t\t"
	}
	return fmt.Sprintf(
		"%d\t%d\t%d\t%d",
		c.duration.Milliseconds(),
		c.cpuTime.Milliseconds(),
		c.requestCount,
		c.buildCount,
	)
}

func (b *bench) listCommandSteps() []commandStep {
	newStep := func(label, args string, setup func(...string)) commandStep {
		return commandStep{label: label, singleArgs: args + " TENANTS", fleetArgs: args + " --all", setup: setup}
	}
	return []commandStep{
		newStep("sync, first", "sync", nil),
		newStep("status", "status", b.createDeployments),
		newStep("validate", "validate", nil),
		{label: "explain", singleArgs: "explain TENANTS sp-back"},
		{label: "render", singleArgs: "render TENANTS"},
		{label: "compare", fleetArgs: "compare --all"},
		newStep("schema", "schema", nil),
		newStep("diff, idle", "diff", nil),
		newStep("apply, idle", "apply", nil),
		newStep("stamp, idle", "stamp", nil),
		newStep("sync, idle", "sync", nil),
		newStep("prune", "prune", nil),
		newStep("diff, changed", "diff", b.putNewVersion),
		newStep("sync, changed", "sync", nil),
		newStep("history", "history", nil),
		{label: "rollback", singleArgs: "rollback TENANTS", fleetArgs: "rollback TENANTS"},
		newStep("sync, held", "sync", nil),
		newStep("resume", "resume", nil),
		newStep("freeze", "freeze --reason=audit", nil),
		newStep("unfreeze", "unfreeze", nil),
		newStep("restore", "restore", b.deleteSecrets),
		newStep("apply, changed", "apply", b.putNewVersion),
		newStep("stamp, changed", "stamp", nil),
		{label: "version", singleArgs: "version"},
	}
}

// measureCommands times every command through kubectl, for one tenant of a fleet and for all of them.
func (b *bench) measureCommands(layout layout) {
	tenants, dir := b.createTenants("tenant", b.tenantCount), filepath.Join(b.Home, "repository")
	config := "tenants: [" + strings.Join(tenants, ", ") + "]\n" + layout.writeFiles(b, dir, tenants)
	b.writeFile(filepath.Join(dir, "tiersecret.yaml"), retentionSetting+config)
	_, err := b.NewRemote(b.ctx, dir)
	b.recordError(err)
	b.connectThroughProxy()
	b.Recorder.SetLatency(commandLatency)

	initCost := b.measureStep(dir, "init --dry-run", nil, tenants) // it builds only the apps that are not injected yet
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	const columns = "ms\tCPU ms\trequests\tbuilds"
	fmt.Fprintf(table, "\t1 tenant: %s\t%d tenants: %[1]s\t\n", columns, len(tenants))
	steps := b.listCommandSteps()
	fleetCosts, singleCosts := make([]commandCost, len(steps)), make([][]commandCost, len(steps))
	for _, tenant := range tenants[:singleRunCount] { // the fleet's first sync finds these tenants idle
		singleCosts[0] = append(singleCosts[0], b.measureStep(dir, steps[0].singleArgs, nil, []string{tenant}))
	}
	for index, step := range steps {
		fleetCosts[index] = b.measureStep(dir, step.fleetArgs, step.setup, tenants)
	}
	b.run(b.newProductJob(dir, "sync", "--all"))
	for _, tenant := range tenants[:singleRunCount] {
		for index, step := range steps[1:] {
			cost := b.measureStep(dir, step.singleArgs, step.setup, []string{tenant})
			singleCosts[index+1] = append(singleCosts[index+1], cost)
		}
		b.run(b.newProductJob(dir, "sync", tenant))
	}
	fmt.Fprintf(table, "init\t%s\t%s\t\n", commandCost{}, initCost)
	for index, step := range steps {
		fmt.Fprintf(table, "%s\t%s\t%s\t\n", step.label, findMedianCost(singleCosts[index]), fleetCosts[index])
	}
	b.recordError(table.Flush())
}

func (b *bench) measureStep(dir, args string, setup func(...string), tenants []string) commandCost {
	if args == "" || b.err != nil {
		return commandCost{}
	}
	if setup != nil {
		setup(tenants...)
	}
	words := strings.Fields(strings.ReplaceAll(args, "TENANTS", strings.Join(tenants, " ")))
	step := b.newKubectlJob(dir, words...).allowingExitCode1() // no workload has a pod
	b.Recorder.DrainRequests()
	var cost commandCost
	cost.buildCount = b.countBuildsOf(step, func(step job) {
		start, startCPUTime := time.Now(), getChildCPUTime()
		b.run(step)
		cost.duration, cost.cpuTime = time.Since(start), getChildCPUTime()-startCPUTime
	})
	cost.requestCount = len(b.Recorder.DrainRequests())
	return cost
}

// getChildCPUTime returns the CPU time of the child processes that have exited, which the servers have not.
func getChildCPUTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage) // it fails only for an invalid argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func findMedianCost(costs []commandCost) commandCost {
	if len(costs) == 0 {
		return commandCost{}
	}
	slices.SortFunc(costs, func(a, b commandCost) int { return cmp.Compare(a.duration, b.duration) })
	return costs[len(costs)/2]
}

// createDeployments gives each app a Deployment that references its Secret. An app must have only one Secret, or the
// Deployment gets any of them.
func (b *bench) createDeployments(tenants ...string) {
	for _, tenant := range tenants {
		text, err := b.cluster.Query(
			b.ctx,
			testenv.Ref{Resource: "secrets", Namespace: tenant},
			"{.items[*].metadata.name}",
		)
		b.recordError(err)
		names := listSecretNames(text)
		b.createObjects(tenant, len(names), func(index int) string {
			return fmt.Sprintf(deploymentTemplate, names[index], parseAppName(tenant, names[index]), dataKey)
		})
	}
}

func (b *bench) deleteSecrets(tenants ...string) {
	for _, tenant := range tenants {
		b.recordError(b.cluster.Delete(b.ctx, testenv.Ref{Resource: "secrets", Namespace: tenant}))
	}
}
