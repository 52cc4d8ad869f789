package faults

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/tiersecret/kubectl-tiersecret/test/proxy"
	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

var (
	runAllCases = flag.Bool("all", false, "run every case instead of a sample")
	seed        = flag.Uint64("seed", 1, "the seed that selects the sample")

	sharedSuite suite
)

// suite is the state that all tests share.
type suite struct {
	cluster   *testenv.Cluster
	core      corev1client.CoreV1Interface
	apiServer http.Handler

	binaryPath, realGitPath, wrapperDirectory string

	tenantCount, caseCount atomic.Int64
}

func TestMain(m *testing.M) {
	if path := os.Getenv(usageVariable); path != "" {
		os.Exit(runAndMeasure(path, os.Args[1:]))
	}
	flag.Parse()
	if err := sharedSuite.run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func (s *suite) run(m *testing.M) (err error) {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "tiersecret-faults-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := s.findPrograms(ctx, dir); err != nil {
		return err
	}
	if s.cluster, err = testenv.StartCluster(ctx, testenv.Options{}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.cluster.Stop()) }()
	if err := s.connect(ctx); err != nil {
		return err
	}
	m.Run()
	fmt.Fprintf(os.Stdout, "%d faults and races tested\n", s.caseCount.Load())
	return nil
}

func (s *suite) findPrograms(ctx context.Context, dir string) (err error) {
	if s.realGitPath, err = exec.LookPath("git"); err != nil {
		return err
	}
	if s.wrapperDirectory, err = filepath.Abs("testdata/bin"); err != nil {
		return err
	}
	s.binaryPath, err = testenv.BuildProduct(ctx, dir)
	return err
}

func (s *suite) connect(ctx context.Context) error {
	admin := s.cluster.Admin
	server, err := url.Parse(admin.Server)
	if err != nil {
		return err
	}
	transport, err := rest.TransportFor(testenv.Credentials{Server: admin.Server, CA: admin.CA}.NewRESTConfig())
	if err != nil {
		return err
	}
	s.apiServer = proxy.NewReverseProxy(server, transport)
	if s.core, err = corev1client.NewForConfig(admin.NewRESTConfig()); err != nil {
		return err
	}
	return s.cluster.CreateNamespace(ctx, publishedNamespace)
}

// sweepCase is one case of a sweep.
type sweepCase struct {
	name string
	run  func(*testing.T)
}

// runSweep runs sampleSize of the cases, or all of them with -all.
func runSweep(t *testing.T, sampleSize int, cases []sweepCase) {
	t.Helper()
	if !*runAllCases {
		rand.New(rand.NewPCG(*seed, 0)).Shuffle(len(cases), func(i, j int) { cases[i], cases[j] = cases[j], cases[i] })
		cases = cases[:min(sampleSize, len(cases))]
	}
	// Many cases wait for a backoff or a timeout, so the concurrency is higher than t.Parallel would allow.
	var group errgroup.Group
	group.SetLimit(4 * runtime.GOMAXPROCS(0))
	var caseCount atomic.Int64
	for _, testCase := range cases {
		group.Go(func() error {
			t.Run(testCase.name, func(t *testing.T) {
				caseCount.Add(1)
				testCase.run(t)
			})
			return nil
		})
	}
	_ = group.Wait() // the cases report through t
	sharedSuite.caseCount.Add(caseCount.Load())
	t.Logf("%d cases run", caseCount.Load())
}
