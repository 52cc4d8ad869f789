package main

import (
	"strings"
	"testing"
)

// TestDemo runs the steps, which contain their own assertions, then sends commands to the shell that -stay opens.
func TestDemo(t *testing.T) {
	stdin := strings.NewReader(`
		kubectl-tiersecret diff tenant-a; echo "before the edit: $?"
		document=$(sed s/db_b/db_d/ ../tenant-a.json); echo "$document" >../tenant-a.json
		kubectl-tiersecret diff tenant-a; echo "after the edit: $?"
	`)
	var stdout strings.Builder
	if err := run(t.Context(), stdin, &stdout); err != nil {
		t.Fatalf("%v\n%s", err, &stdout)
	}
	for _, expected := range []string{"before the edit: 0", "after the edit: 1"} {
		if !strings.Contains(stdout.String(), expected) {
			t.Errorf("the shell did not print %q:\n%s", expected, &stdout)
		}
	}
}
