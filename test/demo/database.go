package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tiersecret/kubectl-tiersecret/test/canary"
)

// databaseConfig maps the password of an RDS secret into the value of sp-back. A mapped source rotates by default.
const databaseConfig = `groups: {database: [sp-back]}
sources:
- aws-sm://{tenant}
- {url: "aws-sm://rds-{tenant}", group: database, map: {datasource.pri.password: password}}
`

const (
	initialPassword = canary.Marker + "-initial"
	rotatedPassword = canary.Marker + "-rotated"
)

// writeDatabaseConfig must run before create, which commits the file.
func (t tenant) writeDatabaseConfig(context.Context) error {
	return errors.Join(
		os.MkdirAll(t.repo, 0o755),
		os.WriteFile(filepath.Join(t.repo, "tiersecret.yaml"), []byte(databaseConfig), 0o644),
	)
}

// putPassword puts a new version of the tenant's RDS secret, as a rotation would.
func (t tenant) putPassword(password string) step {
	return func(context.Context) error {
		t.sandbox.Store.PutString("rds-"+t.Name, `{"password": "`+password+`"}`)
		return nil
	}
}

// assertValueContains checks that the value which the app's Deployment refers to contains each of substrings.
func (t tenant) assertValueContains(app string, substrings ...string) step {
	return func(ctx context.Context) error {
		value, err := t.readDeployedValue(ctx, app)
		if err != nil {
			return err
		}
		for _, expected := range substrings {
			if !bytes.Contains(value, []byte(expected)) {
				return fmt.Errorf("the deployed value of %s does not contain %q", app, expected)
			}
		}
		return nil
	}
}
