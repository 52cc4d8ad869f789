// Package sample generates the example tenant: a source document, and hand-formatted manifests without the injection.
package sample

import (
	"embed"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/tiersecret/kubectl-tiersecret/test/canary"
)

//go:embed *.tmpl
var templates embed.FS

// Kind is the kind of every workload of a tenant.
type Kind string

// The kinds that a sample can have.
const (
	Rollout    Kind = "Rollout"
	Deployment Kind = "Deployment"
)

// DefaultAppCount is the number of apps of a typical tenant.
const DefaultAppCount = 19

// partnerCount brings the document to a typical size, about 3 KB.
const partnerCount = 30

// Tenant describes a sample. The same description always gives the same bytes.
type Tenant struct {
	Name     string
	AppCount int
	Kind     Kind
}

// ListApps returns sp-back, hmpg-back and mo-back, which have blocks in the document, then svc-000 and onwards.
func (t Tenant) ListApps() []string {
	apps := []string{"sp-back", "hmpg-back", "mo-back"}
	for i := 0; len(apps) < t.AppCount; i++ {
		apps = append(apps, fmt.Sprintf("svc-%03d", i))
	}
	return apps[:t.AppCount]
}

// RenderDocument returns the source document. Every app's value contains the canary.
func (t Tenant) RenderDocument() string {
	keys := make([]string, partnerCount)
	for i := range keys {
		keys[i] = t.generateToken(fmt.Sprint("partner", i))
	}
	return renderTemplate("config.json", struct {
		Canary, Password string
		Keys             []string
	}{canary.Marker, t.generateToken("password"), keys})
}

// WriteFiles puts config.json, and apps/APP/workload.yaml and service.yaml for every app, into dir.
func (t Tenant) WriteFiles(dir string) error {
	if t.Kind != Rollout && t.Kind != Deployment {
		return fmt.Errorf("a sample's kind is %s or %s, not %q", Rollout, Deployment, t.Kind)
	}
	files := map[string]string{"config.json": t.RenderDocument()}
	for _, app := range t.ListApps() {
		for _, name := range []string{"workload.yaml", "service.yaml"} {
			files[filepath.Join("apps", app, name)] = renderTemplate(name, struct {
				Tenant, App string
				Kind        Kind
			}{t.Name, app, t.Kind})
		}
	}
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// generateToken returns a fake credential that is unique per tenant and purpose.
func (t Tenant) generateToken(purpose string) string {
	digits := fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(t.Name+"/"+purpose)))
	return canary.Marker + "-" + strings.Repeat(digits, 3)
}

// renderTemplate panics on an error, which only a mistake in the embedded templates can cause.
func renderTemplate(name string, data any) string {
	var text strings.Builder
	if err := template.Must(template.ParseFS(templates, name+".tmpl")).Execute(&text, data); err != nil {
		panic(err)
	}
	return text.String()
}
