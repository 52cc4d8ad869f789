package cli_test

import (
	"os/exec"
	"strings"
	"testing"
)

func TestImportBoundaries(t *testing.T) {
	for name, testCase := range map[string]struct {
		packages string
		banned   []string
	}{
		"the sidecar starts quickly": {
			"../../cmd/tiersecret-cmp",
			[]string{"github.com/aws", "k8s.io/cli-runtime/pkg/genericclioptions", "k8s.io/client-go/kubernetes/scheme", "sigs.k8s.io/kustomize", "github.com/prometheus", "github.com/santhosh-tekuri"},
		},
		"the logic is pure": {
			"../check ../document ../operation ../plan ../resolve ../secret ../snapshot ../source ../state ../status " +
				"../workloadstate ../manifest/workload ../manifest/yamledit",
			[]string{"k8s.io/client-go", "github.com/aws", "github.com/spf13/cobra", "os/exec"},
		},
		"read-only commands do not use the write path": {"../inspect", []string{"github.com/tiersecret/kubectl-tiersecret/pkg/reconcile"}},
		"the core does not know the deliveries":        {"../reconcile ../inspect", []string{"github.com/tiersecret/kubectl-tiersecret/pkg/delivery/"}},
	} {
		output, err := exec.CommandContext(t.Context(), "go", append([]string{"list", "-deps"}, strings.Fields(testCase.packages)...)...).
			Output()
		if err != nil {
			t.Fatal(err)
		}
		for _, prefix := range testCase.banned {
			if strings.Contains(string(output), "\n"+prefix) {
				t.Errorf("%s: %s imports %s", name, testCase.packages, prefix)
			}
		}
	}
}
