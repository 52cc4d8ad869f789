package verify

import (
	"path/filepath"
	"testing"
)

// Each file is a Pod as kubelet 1.34 wrote it. Its status is observed at once, and unchanged until the timeout.
func TestPodsOfARealKubelet(t *testing.T) {
	type expectation struct{ atOnce, atTimeout, text string }
	crashLoop := func(text string) expectation { return expectation{"failed", "failed", text} }
	passes, stalls := expectation{"", "passed", ""}, expectation{"", "unverified blocked", ""}
	expectations := map[string]expectation{
		"exit-0-second-termination":             crashLoop("container web: Completed, exit code 0"),
		"exit-1-crash-loop-back-off":            crashLoop("pod/web-1 is in a crash loop (container web: exit code 1)"),
		"exit-1-first-termination":              stalls,
		"exit-1-reported-ready":                 {"", "passed", "without a readiness probe"},
		"exit-1-second-termination":             crashLoop("exit code 1"),
		"image-never-pull":                      {"", "unverified blocked", `image "localhost/busybox:404"`},
		"init-container-first-termination":      stalls,
		"init-container-second-termination":     crashLoop("exit code 3"),
		"late-crash-crash-loop-back-off":        crashLoop("exit code 1"),
		"late-crash-ready-after-3-restarts":     crashLoop("exit code 1"),
		"liveness-probe-crash-loop-back-off":    crashLoop("liveness probe"),
		"liveness-probe-ready-after-3-restarts": crashLoop("liveness probe"),
		"liveness-probe-ready-after-restart":    passes,
		"missing-secret-own":                    {"", "unverified blocked", "not found"},
		"missing-secret-unrelated":              {"", "unverified blocked", `secret "other" not found`},
		"missing-secret-volume":                 stalls,
		"one-restart-recovered":                 passes,
		"oom-killed-crash-loop-back-off":        crashLoop("OOMKilled, exit code 137"),
		"oom-killed-first-termination":          stalls,
		"oom-killed-ready-after-restart":        passes,
		"path-overridden-crash-loop-back-off":   crashLoop("StartError, exit code 128"),
		"path-overridden-run-container-error":   {"", "unverified blocked", "RunContainerError"},
		"readiness-probe-failing": {
			"",
			"failed",
			"pod/web-1 is running, but the readiness probe of container web",
		},
		"secret-cache-not-synced":         stalls,
		"statefulset-crash-loop-back-off": crashLoop("exit code 1"),
	}
	paths, _ := filepath.Glob("testdata/pods/*.json")
	if len(paths) != len(expectations) {
		t.Fatalf("found %d files for %d expectations", len(paths), len(expectations))
	}
	for name, expected := range expectations {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.loadPod("testdata/pods/" + name + ".json")
			f.expectAfter(0, expected.atOnce)
			f.expectAfter(f.options.Timeout, expected.atTimeout, expected.text)
		})
	}
}
