package usererror_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

func TestHintSurvivesWrapping(t *testing.T) {
	err := usererror.New("outer: %w", usererror.New("inner: %w", io.EOF).Hint("the fix"))
	if usererror.GetHint(err) != "the fix" || !errors.Is(err, io.EOF) || err.Error() != "outer: inner: EOF" {
		t.Errorf("got %q with hint %q", err, usererror.GetHint(err))
	}
	if parts := usererror.Split(errors.Join(err, errors.Join(nil, io.EOF))); len(parts) != 2 {
		t.Errorf("got %v", parts)
	}
}

func TestPanicErrorContainsOnlyCallSites(t *testing.T) {
	err := usererror.Catch(func() error { panic(errors.New("CANARY")) })
	if err == nil || strings.Contains(err.Error(), "CANARY") ||
		!strings.Contains(err.Error(), "TestPanicErrorContainsOnlyCallSites") {
		t.Errorf("got %v", err)
	}
}
