package faults

import (
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/tiersecret/kubectl-tiersecret/test/proxy"
	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

// invocation is a command and the faults to inject into it.
type invocation struct {
	command []string
	env     []string
	stdin   io.Reader
	// launcher is a program, with its arguments, that starts the binary.
	launcher []string
	// intercept handles each request. The default is request.forward.
	intercept func(request)
	// middleware wraps the handlers of the API server and of the fake AWS.
	middleware func(http.Handler) http.Handler
}

// request is a request that a process's proxy has intercepted.
type request struct {
	*proxy.Exchange

	id      requestID
	process *process
}

// forward completes the request even if its sender is killed, so that no write takes effect after process.wait returns.
// A watch gets no event.
func (r request) forward() {
	if strings.Contains(r.Request.Target, "watch=true") {
		r.BlockUntilCanceled()
	} else {
		r.ForwardWithCallback(func() {})
	}
}

// process is one run of the binary. It has its own proxies, which separate its requests from those of a concurrent run.
type process struct {
	fixture          *tenantFixture
	cmd              *exec.Cmd
	stdout, stderr   strings.Builder
	gitCallDirectory string
	// exited is closed when the binary and all its descendants have exited, and drained when their requests have
	// completed too.
	exited, drained chan struct{}

	// requestLock is read-locked by each request in flight.
	requestLock sync.RWMutex
	mutex       sync.Mutex
	requests    []requestID
}

func (fx *tenantFixture) startProcess(in invocation) *process {
	p := &process{
		fixture:          fx,
		gitCallDirectory: fx.createDirectory("calls"),
		exited:           make(chan struct{}),
		drained:          make(chan struct{}),
	}
	kube, aws := p.startProxies(in)
	kubeconfig := filepath.Join(fx.createDirectory("kube"), "config")
	args := slices.Concat(in.launcher, []string{sharedSuite.binaryPath}, fx.buildArguments(in.command))
	p.cmd = fx.sandbox.NewCommand(fx.t.Context(), fx.dir, args[0], args[1:]...)
	p.cmd.Env = slices.Concat(p.cmd.Env, []string{
		"KUBECONFIG=" + kubeconfig,
		"AWS_ENDPOINT_URL=" + aws.URL(),
		"PATH=" + sharedSuite.wrapperDirectory + ":" + os.Getenv(
			"PATH",
		),
		"REAL_GIT=" + sharedSuite.realGitPath,
		"CALLS=" + p.gitCallDirectory,
	}, in.env)
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = in.stdin, &p.stdout, &p.stderr
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // as a shell starts a job

	// Every descendant inherits the write end, so the read end reaches EOF when the last one exits.
	descendants, inherited, err := os.Pipe()
	fx.requireNoError(err)
	p.cmd.ExtraFiles = []*os.File{inherited}
	fx.requireNoError(
		testenv.Credentials{
			Server: kube.URL(),
			CA:     kube.CA(),
			Token:  sharedSuite.cluster.Admin.Token,
		}.WriteKubeconfig(
			kubeconfig,
		),
	)
	p.requestLock.Lock() // an interceptor may signal the process, which must have started
	err = errors.Join(p.cmd.Start(), inherited.Close())
	p.requestLock.Unlock()
	fx.requireNoError(err)

	go func() {
		defer close(p.drained)
		defer descendants.Close()
		_ = p.cmd.Wait() // wait reads the exit code
		_, _ = io.Copy(io.Discard, descendants)
		close(p.exited)
		kube.Close()
		aws.Close()
		p.requestLock.Lock()
		defer p.requestLock.Unlock()
	}()
	fx.t.Cleanup(func() { <-p.drained })
	return p
}

func (p *process) startProxies(in invocation) (kube, aws *proxy.Proxy) {
	apiServer, store := sharedSuite.apiServer, http.Handler(p.fixture.sandbox.Store)
	if p.fixture.argo != nil {
		apiServer = p.fixture.argo.wrapAPIServer(apiServer)
	}
	if in.middleware != nil {
		apiServer, store = in.middleware(apiServer), in.middleware(store)
	}
	if in.intercept == nil {
		in.intercept = request.forward
	}
	tap := new(proxy.Recorder)
	tap.SetHook(func(exchange *proxy.Exchange) {
		p.requestLock.RLock()
		defer p.requestLock.RUnlock()
		select {
		case <-p.exited:
			exchange.DropConnection()
		default:
			in.intercept(request{Exchange: exchange, id: p.recordRequest(exchange.Request), process: p})
		}
	})
	return tap.StartKubeProxy(apiServer), tap.StartAWSProxy(store)
}

func (p *process) recordRequest(r proxy.Request) requestID {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	s := p.fixture.identifyRequest(r)
	s.occurrence = 1
	for slices.Contains(p.requests, s) {
		s.occurrence++
	}
	p.requests = append(p.requests, s)
	return s
}

func (p *process) sendSignal(sendSignal os.Signal) {
	_ = p.cmd.Process.Signal(sendSignal) // it may have exited already
}

// kill sends SIGKILL and waits until the process has exited.
func (p *process) kill() {
	p.sendSignal(os.Kill)
	<-p.exited
}
