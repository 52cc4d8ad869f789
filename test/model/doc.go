// Package model runs seeded random sequences of operations on a fleet, through the built binary. After each operation
// it compares every app's delivered value with an oracle that tracks keys, holds and revisions.
//
// An operation is generated only in a state where its result is specified. Even seeds deliver through Git, and odd
// seeds through the Argo CD plugin. A failure prints its seed and its steps.
//
// TestWavesModel adds waves and pods. It checks that a bad shared value reaches at most the first wave and one extra
// canary, and that no good value is held.
//
//	go test ./test/model [-seed N] [-model-duration 10m] [-skip-operations REGEXP]
//	go test ./test/model -seed 17 -run 'TestModel/^17$'
package model
