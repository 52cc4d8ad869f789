package main

import (
	"archive/zip"
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/test/sample"
	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

// measureChecks compares CPU times, because the differences are smaller than the noise of a busy machine.
func (b *bench) measureChecks() {
	const tenant = "tenant-0000"
	dir := b.createTenant("fleet", sample.DefaultAppCount)
	tenants := "tenants: [" + strings.Join(b.createTenants("tenant", fleetSize), ", ") + "]\n"
	b.writeFile(filepath.Join(dir, "tiersecret.yaml"), tenants)
	b.writeFile(filepath.Join(dir, "rules.yaml"), tenants+"schema: schema.json\nspringMetadata: app.jar\n")
	b.writeFile(filepath.Join(dir, "app.jar"), b.buildJar())
	b.run(newShellJob(dir, fmt.Sprintf("%q schema --all > schema.json", b.newProductJob(dir).args[0])))
	measureRules := func(runCount int, args ...string) []time.Duration {
		withRules := b.newProductJob(dir, append(args, "--config=rules.yaml")...)
		return b.measureCPUMedians(runCount, withRules, b.newProductJob(dir, args...))
	}
	idle := measureRules(21, "apply", tenant)
	b.printRatio("idle apply, CPU: with rules / without", idle[0], idle[1], "at most 1.1")
	validated := measureRules(3, "validate", "--all")
	b.printRatio("validate 200, CPU: with rules / without", validated[0], validated[1], "under 1 s more")

	large := b.newLargeValidateJob(dir)
	b.printRow("validate 2,000 apps, CPU", formatMilliseconds(b.measureCPUMedians(3, large)[0]), "under 2 s")
	b.printMemory("validate 2,000 apps: memory", large, "under 150")
}

// measureCPUMedians is measureMedians for the jobs' user and system time.
func (b *bench) measureCPUMedians(runCount int, jobs ...job) []time.Duration {
	times := make([][]time.Duration, len(jobs))
	for range runCount + 1 {
		for index, j := range jobs {
			command := b.NewCommand(b.ctx, j.dir, j.args[0], j.args[1:]...)
			if _, err := testenv.RunCommand(command); err != nil {
				b.recordError(err)
				return make([]time.Duration, len(jobs))
			}
			times[index] = append(times[index], command.ProcessState.UserTime()+command.ProcessState.SystemTime())
		}
	}
	medians := make([]time.Duration, len(jobs))
	for index := range jobs {
		medians[index] = slices.Sorted(slices.Values(times[index][1:]))[runCount/2]
	}
	return medians
}

// newLargeValidateJob gives each of 2,000 apps a distinct value of about 120 KB.
func (b *bench) newLargeValidateJob(dir string) job {
	var apps, blocks, keys []string
	for index := range 3000 {
		keys = append(keys, fmt.Sprintf(`"group%04d":{"someKey":"0123456789abcd"}`, index))
	}
	for index := range 2000 {
		apps = append(apps, fmt.Sprint("app-", index))
		blocks = append(blocks, fmt.Sprintf(`"app-%d":{"id":%[1]d}`, index))
	}
	text := fmt.Sprintf(`{%s,"_perApp":{%s}}`, strings.Join(keys, ","), strings.Join(blocks, ","))
	b.writeFile(filepath.Join(dir, "large.json"), text)
	return b.newProductJob(dir, "validate", "tenant-0000", "--source=large.json", "--apps="+strings.Join(apps, ","))
}

// buildJar returns 50 MB: 100 libraries, each with 400 classes and the metadata of 30 properties.
func (b *bench) buildJar() string {
	libraries := map[string]string{}
	for library := range 100 {
		files := map[string]string{}
		for class := range 400 {
			files[fmt.Sprintf("com/example/C%d.class", class)] = strings.Repeat("x", 1130)
		}
		var properties []string
		for property := range 30 {
			const format = `{"name":"library%d.setting%d","type":"java.lang.Integer","description":%q}`
			properties = append(properties, fmt.Sprintf(format, library, property, strings.Repeat("word ", 30)))
		}
		files["META-INF/spring-configuration-metadata.json"] = `{"properties":[` + strings.Join(properties, ",") + "]}"
		libraries[fmt.Sprintf("BOOT-INF/lib/library-%d.jar", library)] = b.buildZip(files)
	}
	return b.buildZip(libraries)
}

func (b *bench) buildZip(files map[string]string) string {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for name, text := range files {
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
		if err == nil {
			_, err = entry.Write([]byte(text))
		}
		b.recordError(err)
	}
	b.recordError(archive.Close())
	return content.String()
}
