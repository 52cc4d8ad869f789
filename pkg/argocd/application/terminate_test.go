package application

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

const blockingSync = `{"metadata":{"name":"web","resourceVersion":"7"},"operation":{},"status":{"operationState":{
	"phase":"Running","operation":{"initiatedBy":{"automated":true}},
	"syncResult":{"resources":[{"kind":"Deployment","namespace":"t","name":"web","status":"Synced"}]}}}}`

type terminationCase struct {
	// replaced and replacement edit blockingSync.
	replaced, replacement string
	// rejectedReadCount is the number of reads for which the workload has the rejected value.
	rejectedReadCount int
	// patchCodes are the responses to the expected patches.
	patchCodes []int
	isBlocking bool
	err        error
}

func TestTerminateSync(t *testing.T) {
	const ok, conflict, forbidden = http.StatusOK, http.StatusConflict, http.StatusForbidden
	newEdit := func(replaced, replacement string) terminationCase {
		return terminationCase{replaced: replaced, replacement: replacement, rejectedReadCount: 1}
	}
	for name, testCase := range map[string]terminationCase{
		"a blocking sync":                   {rejectedReadCount: 1, patchCodes: []int{ok}, isBlocking: true},
		"a conflict":                        {rejectedReadCount: 2, patchCodes: []int{conflict, ok}, isBlocking: true},
		"the rollback's sync":               {},
		"a conflict with the rollback's":    {rejectedReadCount: 1, patchCodes: []int{conflict}},
		"a manual sync":                     newEdit(`"automated":true`, `"username":"admin"`),
		"a finished sync":                   newEdit(`"operation":{},`, ""),
		"a terminating sync":                newEdit("Running", "Terminating"),
		"a failed apply":                    newEdit("Synced", "SyncFailed"),
		"another kind":                      newEdit("Deployment", "Service"),
		"a workload in another namespace":   newEdit(`"namespace":"t"`, `"namespace":"other"`),
		"a sync before the workload's turn": newEdit(`"name":"web","status"`, `"name":"migration","status"`),
		"no permission": {
			rejectedReadCount: 1, patchCodes: []int{forbidden}, isBlocking: true, err: cluster.ErrForbidden,
		},
		"persistent conflicts": {
			rejectedReadCount: maxPatchAttempts,
			patchCodes:        []int{conflict, conflict, conflict, conflict, conflict},
			isBlocking:        true,
			err:               cluster.ErrConflict,
		},
	} {
		t.Run(name, testCase.run)
	}
}

func (c terminationCase) run(t *testing.T) {
	t.Helper()
	var mutex sync.Mutex
	client := newClient(t, func(r *http.Request) (int, string) {
		mutex.Lock()
		defer mutex.Unlock()
		if r.Method == http.MethodGet {
			return http.StatusOK, strings.Replace(blockingSync, c.replaced, c.replacement, 1)
		}
		patch, _ := io.ReadAll(r.Body)
		if len(c.patchCodes) == 0 || !strings.Contains(string(patch), `"resourceVersion":"7"`) {
			t.Errorf("unexpected patch %s", patch)
			return http.StatusBadRequest, ""
		}
		code := c.patchCodes[0]
		c.patchCodes = c.patchCodes[1:]
		return code, "{}"
	})
	hasRejectedValue := func(context.Context) (bool, error) {
		c.rejectedReadCount--
		return c.rejectedReadCount >= 0, nil
	}
	workload := workloadstate.Ref{Kind: "Deployment", Name: "web"}
	isBlocking, err := client.TerminateSync(t.Context(), "web", workload, hasRejectedValue)
	mutex.Lock()
	defer mutex.Unlock()
	if isBlocking != c.isBlocking || !errors.Is(err, c.err) || len(c.patchCodes) > 0 {
		t.Errorf("got %t and %v, with %d patches missing", isBlocking, err, len(c.patchCodes))
	}
}
