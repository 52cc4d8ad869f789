package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/test/sample"
)

const (
	layoutTenantCount = 50

	chartConfig = "helm: {chart: chart, valuesFiles: [\"tenants/{tenant}/{app}.yaml\"]}\n"
	chartValues = "replicas: 2\nimage: registry.example.com/%s:2.7.0\npodAnnotations: {}\n"
	// chartEnv replaces the start of the sample's env list. tiersecret has to find that value.
	chartEnv = `        env:
        {{- range .Values.extraEnv }}
        - {{ toJson . }}
        {{- end }}
`
)

// layout is a way to keep a fleet's manifests in one repository.
type layout struct {
	name string
	// writeFiles returns the lines of the config that locate the apps.
	writeFiles func(b *bench, dir string, tenants []string) string
}

func listLayouts() []layout {
	return []layout{
		{"plain", (*bench).writePlainFleet},
		{"overlays", (*bench).writeOverlayFleet},
		{"charts", (*bench).writeChartFleet},
	}
}

// measureLayouts times a change of every app of a fleet, and its rollback, each from a fresh clone.
func (b *bench) measureLayouts() {
	layouts := listLayouts()
	var jobs, idleJobs []job
	for _, layout := range layouts {
		tenants, dir := b.createTenants(layout.name, layoutTenantCount), filepath.Join(b.Home, layout.name)
		config := "tenants: [" + strings.Join(tenants, ", ") + "]\n" + layout.writeFiles(b, dir, tenants)
		b.writeFile(filepath.Join(dir, "tiersecret.yaml"), retentionSetting+config)
		remote, err := b.NewRemote(b.ctx, dir)
		b.recordError(err)
		clone := func() { b.run(newShellJob(b.Home, fmt.Sprintf("rm -rf %[1]q; git clone -q %q %[1]q", dir, remote))) }
		sync := b.newProductJob(dir, "sync", "--all")
		b.printRow(layout.name+": builds of the first sync", fmt.Sprint(b.countBuilds(sync)), "")
		change := sync.withSetup(func() {
			clone()
			b.putNewVersion(tenants...)
		})
		rollback := b.newProductJob(dir, append([]string{"rollback"}, tenants...)...).withSetup(clone)
		jobs, idleJobs = append(jobs, change, rollback), append(idleJobs, sync.withSetup(clone))
	}
	times := b.measureMedians(5, jobs...)
	for index := 1; index < len(layouts); index++ {
		name, change, rollback := layouts[index].name, 2*index, 2*index+1
		b.printRatio("changed sync: "+name+" / plain", times[change], times[0], "at most 2")
		b.printRatio("rollback: "+name+" / plain", times[rollback], times[1], "at most 2")
		buildCount := b.countBuilds(jobs[change]) + b.countBuilds(jobs[rollback]) + b.countBuilds(idleJobs[index])
		b.printRow(name+": builds of a change, a rollback and an idle run", fmt.Sprint(buildCount), "0")
	}
}

func (b *bench) writeSampleApps(dir, tenant string, appCount int) {
	b.recordError(sample.Tenant{Name: tenant, AppCount: appCount, Kind: sample.Deployment}.WriteFiles(dir))
	b.recordError(os.Remove(filepath.Join(dir, "config.json")))
}

func (b *bench) writePlainFleet(dir string, tenants []string) string {
	for _, tenant := range tenants {
		b.writeSampleApps(filepath.Join(dir, "tenants", tenant), tenant, sample.DefaultAppCount)
	}
	return "appsDir: tenants/{tenant}/apps\n"
}

func (b *bench) writeOverlayFleet(dir string, tenants []string) string {
	b.writeSampleApps(dir, "default", sample.DefaultAppCount)
	for _, app := range (sample.Tenant{AppCount: sample.DefaultAppCount}).ListApps() {
		b.convertToOverlays(filepath.Join(dir, "apps", app), tenants)
	}
	return ""
}

// writeChartFleet makes one chart of a sample app's manifests, and a values file for each app of each tenant.
func (b *bench) writeChartFleet(dir string, tenants []string) string {
	sampleDir, apps := filepath.Join(b.Home, "sample"), sample.Tenant{AppCount: sample.DefaultAppCount}.ListApps()
	b.writeSampleApps(sampleDir, "default", sample.DefaultAppCount)
	toTemplate := strings.NewReplacer(
		"registry.example.com/"+apps[0]+":2.7.0", "{{ .Values.image }}",
		apps[0], "{{ .Release.Name }}",
		"namespace: default", "namespace: {{ .Release.Namespace }}",
		"      labels:\n", "      annotations: {{ toJson .Values.podAnnotations }}\n      labels:\n",
		"        env:\n", chartEnv,
	)
	for _, name := range []string{"workload.yaml", "service.yaml"} {
		text, err := os.ReadFile(filepath.Join(sampleDir, "apps", apps[0], name))
		b.recordError(err)
		b.writeFile(filepath.Join(dir, "chart", "templates", name), toTemplate.Replace(string(text)))
	}
	b.writeFile(filepath.Join(dir, "chart", "Chart.yaml"), "apiVersion: v2\nname: spring\nversion: 1.0.0\n")
	b.writeFile(filepath.Join(dir, "chart", "values.yaml"), "extraEnv: []\n")
	for _, tenant := range tenants {
		for _, app := range apps {
			b.writeFile(filepath.Join(dir, "tenants", tenant, app+".yaml"), fmt.Sprintf(chartValues, app))
		}
	}
	return chartConfig
}
