package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/test/sample"
	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

// bench is the state of one section. After the first error, its methods do nothing.
type bench struct {
	*testenv.Sandbox
	ctx       context.Context //nolint:containedctx // it lives as long as one call, and every step needs it
	cluster   *testenv.Cluster
	root, bin string
	peers     peers
	// tenantCount is the size of the fleet in the sections commands and waves.
	tenantCount  int
	versionCount int
	err          error
}

// buildPrograms builds the binaries as a release does, and the benchmark's helper programs. It returns the module's
// root directory.
func buildPrograms(ctx context.Context, bin string) (string, error) {
	root, err := testenv.FindModuleRoot(ctx)
	if err != nil {
		return "", err
	}
	_, err = testenv.RunCommand(exec.CommandContext(ctx, "go", "build", "-C", root, "-ldflags=-s -w", "-o", bin,
		"./cmd/...", "./test/bench/bare", "./test/bench/peak"))
	return root, err
}

func (b *bench) recordError(err error) { b.err = cmp.Or(b.err, err) }

// connectDirectly bypasses the recording proxy, and so its overhead.
func (b *bench) connectDirectly() {
	b.recordError(b.cluster.Admin.WriteKubeconfig(b.GetKubeconfigPath()))
}

func (b *bench) connectThroughProxy() { b.recordError(b.SetCredentials(b.cluster.Admin)) }

// job is a program to time.
type job struct {
	dir  string
	args []string
	env  []string
	// setup runs untimed before each run.
	setup func()
	// allowsExitCode1 accepts exit code 1, which reports a difference.
	allowsExitCode1 bool
}

func (j job) withSetup(setup func()) job {
	j.setup = setup
	return j
}

func (b *bench) newProductJob(dir string, args ...string) job {
	return job{dir: dir, args: append([]string{filepath.Join(b.bin, "kubectl-tiersecret")}, args...)}
}

func (b *bench) newKubectlJob(dir string, args ...string) job {
	path := "PATH=" + b.bin + string(os.PathListSeparator) + os.Getenv("PATH")
	return job{dir: dir, args: append([]string{"kubectl", "tiersecret"}, args...), env: []string{path}}
}

func (b *bench) newPipelineJob(dir, form, tenant string) job {
	return job{dir: dir, args: []string{filepath.Join(b.root, "test/baseline/pipeline"), form, tenant}}
}

func (b *bench) newBareClientJob(tenants ...string) job {
	return job{
		dir:  b.Home,
		args: append([]string{filepath.Join(b.bin, "bare"), fmt.Sprint(sample.DefaultAppCount)}, tenants...),
	}
}

func newShellJob(dir, script string) job { return job{dir: dir, args: []string{"bash", "-ec", script}} }

// run returns the job's output.
func (b *bench) run(j job) string {
	if b.err != nil {
		return ""
	}
	cmd := b.NewCommand(b.ctx, j.dir, j.args[0], j.args[1:]...)
	cmd.Env = append(cmd.Env, j.env...)
	output, err := testenv.RunCommand(cmd)
	if !j.allowsExitCode1 || cmd.ProcessState.ExitCode() != 1 {
		b.recordError(err)
	}
	return output
}

// createTenant creates a sample's repository, namespace and source, and returns the repository's directory.
func (b *bench) createTenant(name string, apps int) string {
	dir := filepath.Join(b.Home, name)
	b.recordError(sample.Tenant{Name: name, AppCount: apps, Kind: sample.Deployment}.WriteFiles(dir))
	b.recordError(os.Remove(filepath.Join(dir, "config.json")))
	b.recordError(b.cluster.CreateNamespace(b.ctx, name))
	b.putNewVersion(name)
	return dir
}

// putNewVersion changes a common key of each tenant, and so every app's value. Documents have no indentation, so that
// the bare client's Secrets are as large as the product's.
func (b *bench) putNewVersion(tenants ...string) {
	b.versionCount++
	for _, name := range tenants {
		b.Store.PutString(name, b.renderDocument(name))
	}
}

func (b *bench) renderDocument(tenant string) string {
	compact := strings.NewReplacer("\n", "", "  ", "", `": `, `":`, "appuser", fmt.Sprint("user", b.versionCount))
	return compact.Replace(sample.Tenant{Name: tenant}.RenderDocument())
}

func (b *bench) writeFile(path, text string) {
	b.recordError(os.MkdirAll(filepath.Dir(path), 0o755))
	b.recordError(os.WriteFile(path, []byte(text), 0o644))
}
