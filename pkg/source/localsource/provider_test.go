package localsource_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source/localsource"
)

func TestStandardInputIsCachedAndLimited(t *testing.T) {
	reader := localsource.New(strings.NewReader("0123456789"), 4)
	for range 2 {
		read, err := reader.Read(t.Context(), source.Ref{Kind: source.Stdin})
		if string(read.Data.Reveal()) != "01234" || err != nil {
			t.Errorf("got %q, %v", read.Data.Reveal(), err)
		}
	}
}

func TestCancellationInterruptsStandardInput(t *testing.T) {
	blockedInput, writer := io.Pipe()
	defer writer.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := localsource.New(blockedInput, 4).Read(ctx, source.Ref{Kind: source.Stdin})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
