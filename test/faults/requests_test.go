package faults

import (
	"net/http"
	"os"
	"slices"
	"sync/atomic"
	"testing"
	"time"
)

// requestFault is a fault to inject into one request.
type requestFault struct {
	name   string
	inject func(request)
	// appliesTo selects the requests that the fault is injected into; nil means all.
	appliesTo func(requestID) bool
	// isPersistent means that retries fail too.
	isPersistent bool
	// needsTimeout means that only --request-timeout ends the request.
	needsTimeout bool
	// exitCodes are the acceptable exit codes; nil means exitOK or exitError.
	exitCodes []int
}

func listRequestFaults() []requestFault {
	reject := func(code int) func(request) { return func(r request) { r.Reject(code) } }
	succeeds, fails, isKilled := []int{exitOK}, []int{exitError}, []int{exitKilled}
	// Listing the other workload kinds uses the same code path as listing pods.
	isRepresentative := func(s requestID) bool {
		return s.isWrite() || slices.Contains([]string{"source", "secrets", "pods"}, s.resource) && s.name == ""
	}
	// The role may omit the further kinds that can reference a Secret.
	isOptional := func(s requestID) bool {
		return s.name == "" &&
			slices.Contains(
				[]string{"serviceaccounts", "podtemplates", "replicationcontrollers", "ingresses", "appprojects"},
				s.resource,
			)
	}
	isApplicationList := func(s requestID) bool { return s.resource == "applications" && s.name == "" }
	isConditional := func(s requestID) bool { return s.isWrite() && s.verb != http.MethodPatch }
	return []requestFault{
		{
			name:      "403",
			inject:    reject(http.StatusForbidden),
			appliesTo: func(s requestID) bool { return !isOptional(s) && !isApplicationList(s) },
			exitCodes: fails,
		},
		{
			name:      "403",
			inject:    reject(http.StatusForbidden),
			appliesTo: isApplicationList,
		}, // the plugin needs it, and the search for references does not
		{name: "403", inject: reject(http.StatusForbidden), appliesTo: isOptional, exitCodes: succeeds},
		{name: "409", inject: reject(http.StatusConflict), appliesTo: isConditional, exitCodes: succeeds},
		{
			name:      "409",
			inject:    reject(http.StatusConflict),
			appliesTo: func(s requestID) bool { return !isConditional(s) },
		},
		{name: "429", inject: reject(http.StatusTooManyRequests), exitCodes: succeeds},
		{name: "500", inject: reject(http.StatusInternalServerError)},
		{name: "drop", inject: request.DropConnection},
		{name: "hang", inject: request.BlockUntilCanceled, needsTimeout: true},
		{name: "drop response", inject: request.DropResponse, appliesTo: requestID.isWrite},
		{
			name:         "409 persistent",
			inject:       reject(http.StatusConflict),
			appliesTo:    requestID.isWrite,
			isPersistent: true,
			exitCodes:    fails,
		},
		{
			name:         "429 persistent",
			inject:       reject(http.StatusTooManyRequests),
			appliesTo:    isRepresentative,
			isPersistent: true,
			needsTimeout: true,
			exitCodes:    fails,
		},
		{
			name:         "500 persistent",
			inject:       reject(http.StatusInternalServerError),
			appliesTo:    func(s requestID) bool { return s.resource == "source" },
			isPersistent: true,
			exitCodes:    fails,
		},
		{
			name:         "drop persistent",
			inject:       request.DropConnection,
			appliesTo:    func(s requestID) bool { return isRepresentative(s) && !s.isWrite() },
			isPersistent: true,
			needsTimeout: true,
			exitCodes:    fails,
		},
		{name: "kill before", inject: func(r request) { r.process.kill(); r.DropConnection() }, exitCodes: isKilled},
		{
			name:      "kill after",
			inject:    func(r request) { r.ForwardWithCallback(r.process.kill) },
			appliesTo: requestID.isWrite,
			exitCodes: isKilled,
		},
		{name: "interrupt", inject: sendInterrupt},
	}
}

// sendInterrupt sends SIGINT. It blocks a read request, so that the run cannot proceed before it handles the signal.
func sendInterrupt(r request) {
	r.process.sendSignal(os.Interrupt)
	if r.id.isWrite() {
		r.forward()
	} else {
		r.BlockUntilCanceled()
	}
}

func TestRequestFaults(t *testing.T) {
	for _, s := range []scenario{newApplyScenario(), newImmutableScenario(), newPruneScenario(), newSyncScenario(), newPluginScenario()} {
		t.Run(s.name, func(t *testing.T) { runSweep(t, 20, s.runBaseline(t).listRequestFaultCases()) })
	}
}

func (r baselineRun) listRequestFaultCases() []sweepCase {
	var cases []sweepCase
	for _, at := range r.result.requests {
		for _, fault := range listRequestFaults() {
			if fault.appliesTo == nil || fault.appliesTo(at) {
				cases = append(
					cases,
					sweepCase{at.String() + " " + fault.name, func(t *testing.T) { t.Helper(); fault.run(t, r, at) }},
				)
			}
		}
	}
	return cases
}

// run returns the fixture of the run that got the fault.
func (f requestFault) run(t *testing.T, r baselineRun, at requestID) *tenantFixture {
	t.Helper()
	isInLook := r.looksAtWorkloads && slices.Contains(r.result.finalReads, at)
	if (at.isAuxiliary() || isInLook) && slices.Equal(f.exitCodes, []int{exitError}) {
		f.exitCodes = []int{exitOK}
	}
	// On a loaded machine a short timeout can end a run before it reaches the fault, so retry with a longer one.
	for timeout := 2 * time.Second; timeout < 2*time.Minute; timeout *= 2 {
		var injected atomic.Bool
		in := invocation{intercept: func(request request) {
			if request.id == at || f.isPersistent && request.id.isSameOrRetryOf(at) {
				injected.Store(true)
				f.inject(request)
			} else {
				request.forward()
			}
		}}
		if f.needsTimeout {
			in.command = []string{"--request-timeout", timeout.String()}
		}
		fx := r.newFixture(t)
		o, current := r.runWithFault(fx, in)
		if injected.Load() {
			if o.exitCode != exitOK || !r.maySucceedDespite(f, at) {
				fx.assertExitCode(o, f.exitCodes)
			}
			r.assertRerunConverges(fx, o, current)
			return fx
		}
		if isInLook { // it ends at its first result, which can precede a watch
			r.assertRerunConverges(fx, o, current)
			return fx
		}
		if !f.needsTimeout {
			break
		}
	}
	t.Fatalf("the run never sent %s", at)
	return nil
}

// maySucceedDespite reports whether the scenario can do without the response to the request.
func (s scenario) maySucceedDespite(fault requestFault, at requestID) bool {
	isForbidden := fault.name == "403" && at.occurrence == 1
	readerKinds := []string{"cronjobs", "daemonsets", "deployments", "rollouts", "statefulsets"}
	isReaderSearch := s.leavesFixedName && slices.Contains(readerKinds, at.resource)
	isJobSearch := s.options.delivery == deliveryPlugin && at.resource == "jobs"
	return isForbidden && (isReaderSearch || isJobSearch) || s.isSourceOptional && at.resource == "source"
}

// assertExitCode treats nil exitCodes as exitOK or exitError.
func (fx *tenantFixture) assertExitCode(o runResult, exitCodes []int) {
	fx.t.Helper()
	if exitCodes == nil {
		exitCodes = []int{exitOK, exitError}
	}
	if !slices.Contains(exitCodes, o.exitCode) {
		fx.t.Errorf("the exit code is %d, expected one of %d", o.exitCode, exitCodes)
	}
}
