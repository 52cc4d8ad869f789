// Package edits measures the checks on generated edits of a generated fleet. It has only tests, and
// `go test ./test/edits -v` prints the counts in docs/figures.md.
package edits
