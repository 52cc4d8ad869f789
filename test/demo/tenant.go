package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/test/sample"
	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

// environment is the state that the tenants share.
type environment struct {
	cluster    *testenv.Cluster
	sandbox    *testenv.Sandbox
	binaryPath string
	stdout     io.Writer
}

// tenant is a repository, a document and a namespace. Its methods are steps or return steps.
type tenant struct {
	environment
	sample.Tenant

	repo string
	// documentPath is the file that simulates the admin screen. It is outside the repository, which never contains a
	// value.
	documentPath string
}

func (e environment) newTenant(name string) tenant {
	repo := filepath.Join(e.sandbox.Home, name)
	return tenant{
		e,
		sample.Tenant{Name: name, AppCount: sample.DefaultAppCount, Kind: sample.Deployment},
		repo,
		repo + ".json",
	}
}

// create pushes the repository, puts the document and creates the namespace.
func (t tenant) create(ctx context.Context) error {
	if err := t.WriteFiles(t.repo); err != nil {
		return err
	}
	if err := os.Rename(filepath.Join(t.repo, "config.json"), t.documentPath); err != nil {
		return err
	}
	if _, err := t.sandbox.NewRemote(ctx, t.repo); err != nil {
		return err
	}
	t.sandbox.Store.PutString(t.Name, t.RenderDocument())
	return t.cluster.CreateNamespace(ctx, t.Name)
}

// replaceInDocument puts a new version of the document, as the admin screen would.
func (t tenant) replaceInDocument(from, to string) step {
	return func(context.Context) error {
		before, err := os.ReadFile(t.documentPath)
		if err != nil {
			return err
		}
		if !strings.Contains(string(before), from) {
			return fmt.Errorf("the document does not contain %q", from)
		}
		after := strings.ReplaceAll(string(before), from, to)
		t.sandbox.Store.PutString(t.Name, after)
		return os.WriteFile(t.documentPath, []byte(after), 0o600)
	}
}

// assertWriteCount checks the number of write requests since the binary last started.
func (t tenant) assertWriteCount(expected int) step {
	return func(context.Context) error {
		var writes []string
		for _, request := range t.sandbox.Recorder.DrainRequests() {
			if request.IsWrite() {
				writes = append(writes, request.String())
			}
		}
		if len(writes) != expected {
			return fmt.Errorf("expected %d writes, got %q", expected, writes)
		}
		return nil
	}
}
