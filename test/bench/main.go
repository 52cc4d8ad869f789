// Command bench times the built binary and its alternatives, on a real API server on loopback. The programs run
// alternately, so that each ratio comes from one run on one machine. `make bench` runs it.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"runtime"

	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

func main() {
	only := flag.String("run", "", "run only the sections whose name matches this")
	tenantCount := flag.Int("tenants", fleetSize, "the size of the fleet in the sections commands and waves")
	var peerPaths peers
	peerPaths.addFlags()
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, regexp.MustCompile(*only), peerPaths, *tenantCount)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

// section is a group of figures that share a cluster.
type section struct {
	name    string
	measure func(*bench)
}

func listSections() []section {
	sections := []section{
		{"tenant", (*bench).measureOneTenant},
		{"git", (*bench).measureGit},
		{"overlays", (*bench).measureOverlays},
		{"layouts", (*bench).measureLayouts},
		{"plugin", (*bench).measurePlugin},
		{"status", (*bench).measureStatus},
		{"history", (*bench).measureHistory},
		{"latency", (*bench).measureLatency},
		{"held", (*bench).measureHeldTenant},
		{"rollback", (*bench).measureRollback},
		{"restore", (*bench).measureRestore},
		{"review", (*bench).measureReview},
		{"verdict", (*bench).measureVerdict},
		{"waiting", (*bench).measureWaiting},
		{"health", (*bench).measureHealthChecks},
		{"repository", (*bench).measureRepository},
		{"fleet", (*bench).measureFleet},
		{"watch", (*bench).measureWatch},
		{"operator", (*bench).measureOperator},
		{"scale", (*bench).measureScale},
		{"formats", (*bench).measureFormats},
		{"checks", (*bench).measureChecks},
		{"sizes", (*bench).measureSizes},
		{"waves", (*bench).measureWaves},
	}
	for _, layout := range listLayouts() {
		sections = append(sections, section{"commands-" + layout.name, func(b *bench) { b.measureCommands(layout) }})
	}
	return sections
}

func run(ctx context.Context, only *regexp.Regexp, peerPaths peers, tenantCount int) error {
	if err := peerPaths.validate(); err != nil {
		return err
	}
	bin, err := os.MkdirTemp("", "tiersecret-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(bin)
	root, err := buildPrograms(ctx, bin)
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stdout, "%s/%s, %d cores, %s\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	for _, section := range listSections() {
		if only.MatchString(section.name) {
			fmt.Fprintf(os.Stdout, "\n%s\n", section.name)
			err := runOnNewCluster(
				ctx, &bench{root: root, bin: bin, peers: peerPaths, tenantCount: tenantCount}, section.measure,
			)
			if err != nil {
				return fmt.Errorf("%s: %w", section.name, err)
			}
		}
	}
	return nil
}

func runOnNewCluster(ctx context.Context, b *bench, measure func(*bench)) error {
	cluster, err := testenv.StartCluster(ctx, testenv.Options{})
	if err != nil {
		return err
	}
	defer func() { _ = cluster.Stop() }()
	sandbox, err := cluster.NewSandbox()
	if err != nil {
		return err
	}
	defer sandbox.Close()
	b.ctx, b.cluster, b.Sandbox = ctx, cluster, sandbox
	b.connectDirectly()
	measure(b)
	return b.err
}
