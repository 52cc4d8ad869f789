//go:build e2e

// Package e2e tests the product with third-party programs. `make e2e` installs those in tools.txt and runs it.
package e2e

import (
	"context"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tiersecret/kubectl-tiersecret/test/script"
	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

var update = flag.Bool("update", false, "rewrite the golden files of the scripts")

// TestScripts runs testdata/*.txtar. In addition to the commands of package script, they have:
//
//	install-plugin                       adds the binary and its completion symlink to PATH
//	copy-project DIR                     copies the project's files to DIR, and points Go at the user's caches
//	capture-output NAME PROGRAM ARGS...  sets a variable to a program's output
//	run-page PAGE [HEADING]              runs the commands of a page in docs, or those directly below one heading,
//	                                     and compares their output with the page's
//	add-page-settings PAGE HEADING       appends the YAML block below that heading to tiersecret.yaml
//	start-prometheus CONFIG              runs Prometheus until the script ends, and sets $PROMETHEUS to its URL
//	wait-for-series QUERY                polls until it returns a series for the query
//	$MOTO                                the address of a moto server that all scripts share
//	$TOOLS                               the directory that `make tools` installed
func TestScripts(t *testing.T) {
	suite := script.NewSuite(t)
	goreleaser, err := exec.LookPath("goreleaser")
	requireNoError(t, err)
	suite.Env = []string{"MOTO=" + startMoto(t), "TOOLS=" + filepath.Dir(filepath.Dir(goreleaser))}
	suite.Commands = map[string]script.Command{
		"install-plugin":    script.DisallowNegation(installPlugin),
		"copy-project":      script.DisallowNegation(copyProject),
		"start-prometheus":  script.DisallowNegation(startPrometheus),
		"wait-for-series":   script.DisallowNegation(waitForSeries),
		"run-page":          script.DisallowNegation(runPage),
		"add-page-settings": script.DisallowNegation(addPageSettings),
		"capture-output":    script.DisallowNegation(captureOutput),
	}
	suite.Run(t, "testdata", *update)
}

func installPlugin(ts *testscript.TestScript, args []string) {
	script.ValidateArgs(ts, args, "")
	state := script.GetState(ts)
	bin := filepath.Join(state.Home, "bin")
	ts.Check(os.Mkdir(bin, 0o755))
	for _, name := range []string{"kubectl-tiersecret", "kubectl_complete-tiersecret"} {
		ts.Check(os.Symlink(state.Suite.BinaryPath, filepath.Join(bin, name)))
	}
	ts.Setenv("PATH", bin+string(os.PathListSeparator)+ts.Getenv("PATH"))
}

// copyProject copies the working tree, because a clone would lack the uncommitted change under test.
func copyProject(ts *testscript.TestScript, args []string) {
	script.ValidateArgs(ts, args, "DIR")
	state := script.GetState(ts)
	names, err := testenv.RunCommand(exec.CommandContext(state.Context,
		"git", "-C", state.Suite.ModuleRoot, "ls-files", "-z", "--cached", "--others", "--exclude-standard"))
	ts.Check(err)
	for name := range strings.SplitSeq(strings.TrimSuffix(names, "\x00"), "\x00") {
		sourcePath, targetPath := filepath.Join(state.Suite.ModuleRoot, name), filepath.Join(ts.MkAbs(args[0]), name)
		info, err := os.Stat(sourcePath)
		if os.IsNotExist(err) {
			continue // deleted, and not yet committed
		}
		ts.Check(err)
		ts.Check(os.MkdirAll(filepath.Dir(targetPath), 0o755))
		ts.Check(os.WriteFile(targetPath, []byte(ts.ReadFile(sourcePath)), info.Mode()))
	}

	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOFLAGS"} {
		value, err := testenv.RunCommand(exec.CommandContext(state.Context, "go", "env", name))
		ts.Check(err)
		ts.Setenv(name, strings.TrimSpace(value))
	}
	ts.Setenv("GOPROXY", "off") // building the product has fetched all that it needs
}

func captureOutput(ts *testscript.TestScript, args []string) {
	script.ValidateArgs(ts, args, "NAME PROGRAM [ARGS...]")
	ts.Check(ts.Exec(args[1], args[2:]...))
	ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
}

func startMoto(t *testing.T) (url string) {
	t.Helper()
	port, dir := findFreePorts(t, 1)[0], t.TempDir()
	server := startServer(
		t, dir, "moto", []string{"AWS_EC2_METADATA_DISABLED=true"}, "moto_server", "--host=127.0.0.1", "--port="+port,
	)
	requireNoError(t, server.WaitUntil(t.Context(), testenv.NewPortCheck(port)))
	return "http://127.0.0.1:" + port
}

// startServer runs a server until the test ends, logging to dir/NAME.log. It inherits only PATH.
func startServer(t *testing.T, dir, name string, env []string, program string, args ...string) *testenv.Process {
	t.Helper()
	cmd := exec.CommandContext(context.WithoutCancel(t.Context()), program, args...)
	cmd.Dir, cmd.Env = dir, append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}, env...)
	process, err := testenv.StartProcess(cmd, filepath.Join(dir, name+".log"))
	requireNoError(t, err)
	t.Cleanup(process.Stop)
	return process
}

func findFreePorts(t *testing.T, n int) []string {
	t.Helper()
	ports, err := testenv.FindFreePorts(t.Context(), n)
	requireNoError(t, err)
	return ports
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
