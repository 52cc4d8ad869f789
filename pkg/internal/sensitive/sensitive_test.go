package sensitive_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
)

func TestNeverPrinted(t *testing.T) {
	value := sensitive.New([]byte("CANARY"))
	holder := struct{ hidden, Shown sensitive.Bytes }{value, value}
	for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%x", "%d"} {
		text := fmt.Sprintf(verb+verb+verb, value, holder, &holder)
		for _, form := range []string{"CANARY", "43414e", "67 65 78", "0x43, 0x41"} {
			if strings.Contains(text, form) {
				t.Errorf("%s prints %s", verb, text)
			}
		}
	}
	if _, err := json.Marshal(holder); err == nil {
		t.Error("it was marshalled")
	}
}
