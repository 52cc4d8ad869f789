package main

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/test/sample"
)

// measureFormats measures the cost of mapped sources for an idle tenant, and that of a shared file for a fleet.
func (b *bench) measureFormats() {
	b.measureSharedFile()
	b.measureMappedSources()
}

func (b *bench) measureMappedSources() {
	const mappedCount = 5
	dir := b.createTenant("mapped", sample.DefaultAppCount)
	config := []string{"sources:", "- aws-sm://{tenant}"}
	for index := range mappedCount {
		b.Store.PutString(fmt.Sprint("mapped-", index), `{"username":"admin","password":"0123456789abcdef"}`)
		config = append(
			config,
			fmt.Sprintf(`- {url: "aws-sm://{tenant}-%d", map: {db%[1]d.password: password}}`, index),
		)
	}
	b.writeFile(filepath.Join(dir, "tiersecret.yaml"), strings.Join(config, "\n"))
	apply := b.newProductJob(dir, "apply", "mapped")
	b.run(apply)
	b.printRow("5 mapped sources, idle: requests", fmt.Sprint(b.countRequests(apply)), "8")
	b.connectThroughProxy()
	b.printRoundTrips("5 mapped sources, idle", apply, "about 1")
}

// measureSharedFile mounts the file in every app, which is the worst case.
func (b *bench) measureSharedFile() {
	const tenantCount, fileSize = 200, 50_000
	dir, tenants := b.createTenant("files", sample.DefaultAppCount), b.createTenants("files", tenantCount)
	apps, err := os.ReadDir(filepath.Join(dir, "apps"))
	b.recordError(err)
	var config strings.Builder
	fmt.Fprintf(&config, "tenants: [%s]\nappOverrides:\n", strings.Join(tenants, ", "))
	for _, app := range apps {
		fmt.Fprintf(&config, "  %s: {files: {/etc/tls/truststore.p12: \"aws-sm://truststore\"}}\n", app.Name())
	}
	b.writeFile(filepath.Join(dir, "tiersecret.yaml"), config.String())
	putFile := func() {
		content := make([]byte, fileSize)
		_, _ = rand.Read(content) // it never fails
		b.Store.PutBinary("truststore", content)
	}
	apply := b.newProductJob(dir, "apply", "--all")
	b.printMemory("200 with a 50 KB file, file changed: memory", apply.withSetup(putFile), "under 150")
	b.printMemory("200 with a 50 KB file, idle: memory", apply, "under 150")
	b.printRow("200 with a 50 KB file, idle: requests", fmt.Sprint(b.countRequests(apply)), "601")
}
