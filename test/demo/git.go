package main

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
)

// pushNewImage commits and pushes a change of the app that is unrelated to its configuration.
func (t tenant) pushNewImage(app string) step {
	return func(ctx context.Context) error {
		path := filepath.Join(t.repo, "apps", app, "workload.yaml")
		manifest, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		err = os.WriteFile(
			path, bytes.Replace(manifest, []byte(":2.7.0"), []byte(":2.8.0"), 1), 0o644,
		)
		if err != nil {
			return err
		}
		_, err = t.sandbox.RunGit(
			ctx, t.repo, "commit", "--all", "--message", "Update the image of "+app,
		)
		if err != nil {
			return err
		}
		_, err = t.sandbox.RunGit(ctx, t.repo, "push")
		return err
	}
}
