package testenv

import (
	"context"
	"errors"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"

	"k8s.io/client-go/rest"

	"github.com/tiersecret/kubectl-tiersecret/test/fakeaws"
	"github.com/tiersecret/kubectl-tiersecret/test/proxy"
)

// Region is the AWS region of every sandbox.
const Region = "ap-northeast-2"

const gitconfig = `[user]
	name = test
	email = test@example.com
[init]
	defaultBranch = main
[maintenance]
	auto = false
`

// Sandbox is the isolated environment of one test's child processes.
type Sandbox struct {
	// Home is the home directory. Close removes it.
	Home string
	// Env is the complete environment. If a name repeats, the last entry takes precedence.
	Env []string
	// Store is the fake AWS.
	Store *fakeaws.Store
	// Recorder records the requests to Store and to the cluster.
	Recorder *proxy.Recorder

	kube, aws *proxy.Proxy
}

// NewSandbox returns a sandbox whose processes are the cluster's administrator. The caller must call Close.
func (c *Cluster) NewSandbox() (*Sandbox, error) {
	server, err := url.Parse(c.Admin.Server)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(Credentials{Server: c.Admin.Server, CA: c.Admin.CA}.NewRESTConfig())
	if err != nil {
		return nil, err
	}
	home, err := os.MkdirTemp("", "tiersecret-home-")
	if err != nil {
		return nil, err
	}
	s := &Sandbox{Home: home, Store: fakeaws.New(), Recorder: new(proxy.Recorder)}
	s.kube = s.Recorder.StartKubeProxy(proxy.NewReverseProxy(server, transport))
	s.aws = s.Recorder.StartAWSProxy(s.Store)
	// Nothing but PATH is inherited, so no profile, proxy or CA bundle of the user's can apply.
	s.Env = []string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + home,
		"KUBECONFIG=" + s.GetKubeconfigPath(),
		"KREW_ROOT=" + filepath.Join(home, ".krew"),
		"KREW_NO_UPGRADE_CHECK=1",
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_TERMINAL_PROMPT=0",
		"AWS_ENDPOINT_URL=" + s.aws.URL(),
		"AWS_ENDPOINT_URL_STS=" + s.aws.URL(), // the STS client of the SDK's credential chain ignores AWS_ENDPOINT_URL
		"AWS_REGION=" + Region,
		"AWS_ACCESS_KEY_ID=test",
		"AWS_SECRET_ACCESS_KEY=test",
		"AWS_EC2_METADATA_DISABLED=true",
	}
	err = errors.Join(
		s.SetCredentials(c.Admin),
		os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(gitconfig), 0o644),
	)
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close stops the proxies and removes the home directory.
func (s *Sandbox) Close() error {
	s.kube.Close()
	s.aws.Close()
	return os.RemoveAll(s.Home)
}

// GetKubeconfigPath returns the path of the kubeconfig, whose server is the recording proxy.
func (s *Sandbox) GetKubeconfigPath() string { return filepath.Join(s.Home, "kubeconfig") }

// SetCredentials sets the cluster identity of processes started later.
func (s *Sandbox) SetCredentials(identity Credentials) error {
	return Credentials{
		Server: s.kube.URL(),
		CA:     s.kube.CA(),
		Token:  identity.Token,
	}.WriteKubeconfig(
		s.GetKubeconfigPath(),
	)
}

// NewCommand prepares a program to run in dir with the sandbox's environment.
func (s *Sandbox) NewCommand(ctx context.Context, dir, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = dir, append([]string(nil), s.Env...)
	return cmd
}

// RunGit runs git in dir and returns its output.
func (s *Sandbox) RunGit(ctx context.Context, dir string, args ...string) (string, error) {
	return RunCommand(s.NewCommand(ctx, dir, "git", args...))
}

// NewRemote makes dir a clone of a new bare repository, with all its files pushed to main, and returns that
// repository's path.
func (s *Sandbox) NewRemote(ctx context.Context, dir string) (string, error) {
	remote, err := os.MkdirTemp(s.Home, "remote-*.git")
	if err != nil {
		return "", err
	}
	for _, args := range [][]string{
		{"init", "--bare", remote},
		{"init"},
		{"add", "--all"},
		{"commit", "--allow-empty", "--message", "Add the manifests"},
		{"remote", "add", "origin", remote},
		{"push", "--set-upstream", "origin", "main"},
		{"remote", "set-head", "origin", "main"},
	} {
		if _, err := s.RunGit(ctx, dir, args...); err != nil {
			return "", err
		}
	}
	return remote, nil
}
