package canary_test

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/test/canary"
)

func TestFind(t *testing.T) {
	for _, prefix := range []string{"", "\xff", "ab", "abc"} {
		for word, expected := range map[string]bool{canary.Marker: true, "SPARROW": false} {
			value := []byte(prefix + word + "\xff")
			for _, text := range []string{string(value), base64.StdEncoding.EncodeToString(value), hex.Dump(value), fmt.Sprintf("%d", value)} {
				if _, found := canary.Find(text); found != expected {
					t.Errorf("Find(%q) = %t, expected %t", text, found, expected)
				}
			}
		}
	}
}
