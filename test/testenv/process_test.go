package testenv_test

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

func TestServerExitsWithItsParent(t *testing.T) {
	const logVariable = "TESTENV_SERVER_LOG"
	if log := os.Getenv(logVariable); log != "" {
		startServerAndKillSelf(t, log)
	}

	// The server inherits the pipe, so the read reaches EOF only when the server has exited.
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), logVariable+"="+filepath.Join(t.TempDir(), "log"))
	parent.Stdout = writer
	if err := errors.Join(parent.Start(), writer.Close()); err != nil {
		t.Fatal(err)
	}
	output, err := io.ReadAll(reader)
	if err != nil || len(output) > 0 {
		t.Errorf("the pipe returned %q and %v, expected EOF", output, err)
	}
	if err := parent.Wait(); err == nil {
		t.Error("the parent was not killed")
	}
}

func startServerAndKillSelf(t *testing.T, log string) {
	t.Helper()
	server := exec.CommandContext(t.Context(), "sh", "-c", "for i in $(seq 60); do sleep 1; done; echo outlived >&3")
	server.ExtraFiles = []*os.File{os.Stdout}
	if _, err := testenv.StartProcess(server, log); err != nil {
		t.Fatal(err)
	}
	self, err := os.FindProcess(os.Getpid())
	if err != nil {
		t.Fatal(err)
	}
	if err := self.Kill(); err != nil {
		t.Fatal(err)
	}
	select {}
}

func TestWaitUntilIncludesServerLog(t *testing.T) {
	process, err := testenv.StartProcess(
		exec.CommandContext(t.Context(), "sh", "-c", "echo bad flag; exit 1"),
		filepath.Join(t.TempDir(), "log"),
	)
	if err != nil {
		t.Fatal(err)
	}
	defer process.Stop()
	err = process.WaitUntil(t.Context(), func(context.Context) error { return errors.New("not ready") })
	if err == nil || !strings.Contains(err.Error(), "bad flag") {
		t.Errorf("got %v, expected the server's log", err)
	}
}
