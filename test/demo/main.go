// Command demo runs the built binary for a tenant of 19 apps, against a real API server, a Git remote and a fake
// Secrets Manager. It verifies each step, and fails on an unexpected result.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

func main() {
	stay := flag.Bool("stay", false, "afterwards, keep the servers up and open a shell that reaches them")
	flag.Parse()
	var stdin io.Reader
	if *stay {
		stdin = os.Stdin
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, stdin, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

// run writes the demo to stdout and then, if stdin is not nil, starts an interactive shell.
func run(ctx context.Context, stdin io.Reader, stdout io.Writer) (err error) {
	options := testenv.Options{}
	if err := testenv.BuildServers(ctx, options); err != nil {
		return err
	}
	fmt.Fprintln(
		stdout,
		"Compiling tiersecret, and starting etcd, kube-apiserver and a fake Secrets Manager on loopback.",
	)
	binaryDirectory, err := os.MkdirTemp("", "tiersecret-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(binaryDirectory)
	var binaryPath string
	var binaryBuild errgroup.Group
	binaryBuild.Go(func() (err error) {
		binaryPath, err = testenv.BuildProduct(ctx, binaryDirectory)
		return err
	})
	cluster, err := testenv.StartCluster(ctx, options)
	buildErr := binaryBuild.Wait()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	if buildErr != nil {
		return buildErr
	}
	sandbox, err := cluster.NewSandbox()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, sandbox.Close()) }()

	env := environment{cluster: cluster, sandbox: sandbox, binaryPath: binaryPath, stdout: stdout}
	tenant := env.newTenant("tenant-a")
	fleet := env.newFleet()
	err = runSteps(
		ctx, listChangeSteps(tenant), listRollbackSteps(tenant), listWaveSteps(fleet), listCheckSteps(fleet),
	)
	if err != nil {
		return err
	}
	fmt.Fprintln(stdout, "\nEvery step had the expected result, and no value was printed.")
	if stdin == nil {
		fmt.Fprintln(stdout, "To try commands yourself: make demo ARGS=-stay")
		return nil
	}
	return tenant.runShell(ctx, stdin)
}

// step is one action or assertion of the demo.
type step func(context.Context) error

func runSteps(ctx context.Context, sections ...[]step) error {
	for _, section := range sections {
		for _, step := range section {
			if err := step(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}
