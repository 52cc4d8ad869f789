package workload_test

import (
	"flag"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// seedProperties selects the same cases on every run, unless the command line asks for others.
func seedProperties(t *testing.T) {
	t.Helper()
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300"} {
		if option := flag.Lookup(name); option.Value.String() == option.DefValue {
			if err := option.Value.Set(value); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestInjectionRoundTripsInAnyStyle(t *testing.T) {
	seedProperties(t)
	rapid.Check(t, func(r *rapid.T) {
		original := drawText(r)
		applyStep := func(text, secret, hash string) string {
			after, err := applyPlan(text, newSpec(secret, hash), false)
			if err != nil {
				r.Fatalf("%v\n%s", err, text)
			}
			return after
		}

		first := applyStep(original, secret, hash)
		if actual := describeInjected(t, first); actual != "Deployment/web:web#" {
			r.Fatalf("injected %q in\n%s", actual, first)
		}
		if again := applyStep(first, secret, hash); again != first {
			r.Fatalf("a second run changed\n%s\nto\n%s", first, again)
		}
		second := applyStep(first, secret, newHash)
		if second != strings.Replace(first, hash, newHash, 1) {
			r.Fatalf("a new hash changed\n%s\nto\n%s", first, second)
		}
		if restored := applyStep(second, "", ""); restored != original {
			r.Fatalf("removal from\n%s\ngave\n%q\nnot\n%q", second, restored, original)
		}
	})
}
