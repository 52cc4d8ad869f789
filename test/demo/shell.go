package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/tiersecret/kubectl-tiersecret/test/proxy"
)

// runShell opens a shell in the tenant's repository, and returns when it exits.
func (t tenant) runShell(ctx context.Context, stdin io.Reader) error {
	if err := t.watchDocumentFile(); err != nil {
		return err
	}
	fmt.Fprintf(t.stdout, `
This shell is in %[1]s's repo, and reaches only the demo's servers. Leaving it stops them.
  kubectl-tiersecret diff %[1]s    (or kubectl tiersecret, if you have kubectl)
  vi ../%[1]s.json                 each edit becomes a new version in Secrets Manager

`, t.Name)

	program := "bash"
	if _, err := exec.LookPath(program); err != nil {
		program = "sh"
	}
	// Ctrl-C belongs to the shell from here on.
	cmd := t.sandbox.NewCommand(context.WithoutCancel(ctx), t.repo, program)
	cmd.Env = append(
		cmd.Env,
		"TERM="+os.Getenv("TERM"),
		"PATH="+filepath.Dir(t.binaryPath)+string(os.PathListSeparator)+os.Getenv("PATH"),
	)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, t.stdout, t.stdout
	err := cmd.Run()
	if _, isExitError := errors.AsType[*exec.ExitError](err); isExitError {
		return nil // the status of the user's last command
	}
	return err
}

// watchDocumentFile puts the document's file as a new source version, if it has changed, before each read of Secrets
// Manager.
func (t tenant) watchDocumentFile() error {
	stored, err := os.ReadFile(t.documentPath)
	if err != nil {
		return err
	}
	var mu sync.Mutex
	t.sandbox.Recorder.SetHook(func(exchange *proxy.Exchange) {
		if exchange.Request.Service != proxy.AWS {
			return
		}
		mu.Lock()
		defer mu.Unlock()
		if current, err := os.ReadFile(t.documentPath); err == nil && !bytes.Equal(current, stored) {
			stored = current
			t.sandbox.Store.PutString(t.Name, string(current))
		}
	})
	return nil
}
