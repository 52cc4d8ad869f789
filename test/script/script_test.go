package script_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/test/script"
	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

// TestCommands tests the harness alone, with git as the binary.
func TestCommands(t *testing.T) {
	cluster, err := testenv.StartCluster(t.Context(), testenv.Options{Controllers: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := cluster.Stop(); err != nil {
			t.Error(err)
		}
	})
	(&script.Suite{Cluster: cluster, BinaryPath: "git"}).Run(t, "testdata", false)
}

// TestLeakFailsAScript runs a script that must fail, so it runs it in a child process.
func TestLeakFailsAScript(t *testing.T) {
	const childVariable = "SCRIPT_TEST_CHILD"
	if os.Getenv(childVariable) != "" {
		(&script.Suite{Cluster: new(testenv.Cluster), BinaryPath: "echo"}).Run(t, "testdata/leak", false)
		return
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), childVariable+"=1")
	if output, err := child.CombinedOutput(); err == nil || !strings.Contains(string(output), "a secret value leaked") {
		t.Errorf("the script ended with %v, expected a leak failure:\n%s", err, output)
	}
}
