package resolve_test

import "testing"

// Every scenario checks each of its runs with findLeak. These have the inputs that a message is likeliest to quote.
func TestMessagesContainNoValue(t *testing.T) {
	table := scenarios{}
	for name, text := range map[string]string{
		"an unterminated string": `{"db":{"url":"canary-bad`,
		"an unquoted value":      `{"db":{"url":canary-bad}}`,
		"a duplicate key":        `{"a":"canary-1","a":"canary-2"}`,
		"trailing text":          `{"a":1} canary-bad`,
		"a string":               `"canary-bad"`,
		"a scalar block":         `{"a":1,"_perApp":{"web":"canary-bad"}}`,
		"a misspelled app":       `{"a":1,"_perApp":{"wbe":{"a":"canary-bad"}}}`,
	} {
		table[name] = []step{
			holdBadURL(), saveText(own, text), expectRejected(sync(), own), expectRejected(diff(), own), inspect(),
			rotatePassword("p2"), syncRotations(), expectValues("db.password=p2"),
		}
	}
	table["an invalid rotating source"] = []step{
		saveText(rds, `{"password":"canary-p2`), expectRejected(sync(), rds), expectNoWrite(syncRotations()),
	}
	runScenarios(t, table, "immutable", "env")
}

func TestFindLeakDetectsValue(t *testing.T) {
	f := newFixture()
	if err := join(deliverInitialLeaves(), deliver(own, canary+"key=1"))(f); err != nil || f.leakErr == nil {
		t.Errorf("got %v and the leak %v, expected the canary to be found in a key path", err, f.leakErr)
	}
}
