// Package faults checks the invariants of the built binary under injected faults: failed requests, git commands and
// file writes, signals, concurrent runs, servers that echo values, and input that exceeds a limit.
//
// Every run uses -v=10, and fails its test if the canary in its values appears outside a Secret. The sweeps run a
// sample of their cases, determined by the seed:
//
//	go test ./test/faults [-seed N]
//	go test ./test/faults -all [-run TestRequestFaults/sync/DELETE]
package faults
