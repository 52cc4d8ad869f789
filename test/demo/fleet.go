package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tiersecret/kubectl-tiersecret/test/canary"
	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

const (
	fleetConfig = `sources: ["aws-sm://platform", "aws-sm://{tenant}"]
tenants: [tenant-b, tenant-c, tenant-d]
repo: "../{tenant}"
rollout: {waves: [{tenants: [tenant-b]}, {percent: 100}], bakeTime: 200ms}
`
	// badPoolSize makes a simulated pod crash.
	badPoolSize        = "-1"
	simulationInterval = 200 * time.Millisecond
)

// fleet is three tenants with one app each, which share a source.
type fleet struct {
	// tenant has the directory of the config file, in which the commands run.
	tenant

	members []tenant
}

func (e environment) newFleet() fleet {
	f := fleet{tenant: e.newTenant("fleet")}
	for _, name := range []string{"tenant-b", "tenant-c", "tenant-d"} {
		member := e.newTenant(name)
		member.AppCount = 1
		f.members = append(f.members, member)
	}
	return f
}

// create onboards the tenants without printing anything.
func (f fleet) create(ctx context.Context) error {
	steps := []step{f.setPoolSize("10")}
	for _, member := range f.members {
		steps = append(steps, member.create, f.putDatabaseURL(member.Name, member.Name))
	}
	err := errors.Join(
		runSteps(ctx, steps),
		os.Mkdir(f.repo, 0o755),
		os.WriteFile(filepath.Join(f.repo, "tiersecret.yaml"), []byte(fleetConfig), 0o644),
	)
	if err != nil {
		return err
	}
	return f.simulateDuring(func(ctx context.Context) error {
		_, err := testenv.RunCommand(f.sandbox.NewCommand(ctx, f.repo, f.binaryPath, "sync", "--all"))
		return err
	})(ctx)
}

// putDatabaseURL saves a document for tenant, with the database of owner.
func (f fleet) putDatabaseURL(tenant, owner string) step {
	return func(context.Context) error {
		const format = `{"datasource": {"url": "jdbc:mysql://db.example.com/%s", "password": %q}}`
		f.sandbox.Store.PutString(tenant, fmt.Sprintf(format, owner, canary.Marker))
		return nil
	}
}

func (f fleet) setPoolSize(size string) step {
	return func(context.Context) error {
		f.sandbox.Store.PutString("platform", `{"pool": {"size": `+size+`}}`)
		return nil
	}
}

// simulateDuring keeps deploying the tenants and running their pods until run returns.
func (f fleet) simulateDuring(run step) step {
	return func(ctx context.Context) error {
		group, ctx := errgroup.WithContext(ctx)
		done := make(chan struct{})
		group.Go(func() error {
			defer close(done)
			return run(ctx)
		})
		group.Go(func() error {
			for {
				select {
				case <-done:
					return f.simulateOnce(ctx)
				case <-time.After(simulationInterval):
					_ = f.simulateOnce(ctx) // a checkout may be in the middle of an update
				}
			}
		})
		return group.Wait()
	}
}

func (f fleet) simulateOnce(ctx context.Context) (err error) {
	for _, member := range f.members {
		err = errors.Join(err, runSteps(ctx, []step{member.deploy, member.startPodsByValue}))
	}
	return err
}

// startPodsByValue is startPods, except that a pod with badPoolSize crashes.
func (t tenant) startPodsByValue(ctx context.Context) error {
	app := t.ListApps()[0]
	value, err := t.readDeployedValue(ctx, app)
	switch {
	case err != nil:
		return err
	case bytes.Contains(value, []byte(`"size":`+badPoolSize)):
		return t.simulateRollouts(ctx, app)
	default:
		return t.startPods(ctx)
	}
}
