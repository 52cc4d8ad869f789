package faults

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/render"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
	"github.com/tiersecret/kubectl-tiersecret/pkg/observe"
	"github.com/tiersecret/kubectl-tiersecret/pkg/planfile"
	"github.com/tiersecret/kubectl-tiersecret/test/canary"
)

const maxPeakBytes = 150_000_000

// limitTestCase is an input that exceeds a limit.
type limitTestCase struct {
	name    string
	command []string
	// files replace those of a tenant with one app, which is within every limit.
	files map[string]string
	stdin io.Reader
	// expectedMessage is a substring of the error message.
	expectedMessage string
}

func TestInputExceedingALimitIsRejected(t *testing.T) {
	for _, listCases := range []func() []limitTestCase{listDocumentLimitCases, listConfigLimitCases, listFormatLimitCases, listPlanLimitCases, listManifestLimitCases} {
		for _, c := range listCases() {
			t.Run(c.name, c.run)
		}
	}
}

func (c limitTestCase) run(t *testing.T) {
	fx := newEmptyFixture(t)
	fx.putVersion(sourceVersion{unchangedApp: 1})
	fx.writeFile(getManifestPath(unchangedApp), renderManifest(unchangedApp))
	for name, text := range c.files {
		fx.writeFile(name, text)
	}
	o, used := fx.runWithResourceUsage(invocation{command: c.command, stdin: c.stdin})
	t.Logf("%s of CPU, %d MB peak memory", used.CPU, used.PeakBytes/1_000_000)
	if o.exitCode != exitError || !strings.Contains(o.stderr, c.expectedMessage) ||
		!strings.Contains(o.stderr, "hint: ") {
		t.Errorf("expected exit code %d, %q and a hint from %s", exitError, c.expectedMessage, o)
	}
	if used.PeakBytes > maxPeakBytes {
		t.Errorf("peak memory is %d bytes, expected at most %d", used.PeakBytes, maxPeakBytes)
	}
}

func listDocumentLimitCases() []limitTestCase {
	piped := func(name string, stdin io.Reader, expectedMessage string) limitTestCase {
		return limitTestCase{
			name:            name,
			command:         []string{"apply", "--source=-"},
			stdin:           stdin,
			expectedMessage: expectedMessage,
		}
	}
	value := `"` + canary.Marker + `"`
	nested := func(depth int) io.Reader {
		return strings.NewReader(strings.Repeat(`{"a":`, depth) + value + strings.Repeat("}", depth))
	}
	filled := func(size int) io.Reader {
		text := `{"a":` + value + "}"
		return strings.NewReader(text + strings.Repeat(" ", size-len(text)))
	}
	dense := `{"a":[` + strings.Repeat("0,", document.MaxBytes/2-20) + value + "]}"
	return []limitTestCase{
		piped("document size", filled(document.MaxBytes+1), fmt.Sprint(document.MaxBytes)),
		piped("infinite document", infiniteReader(value), fmt.Sprint(document.MaxBytes)),
		piped("document depth", nested(document.MaxDepth+1), fmt.Sprint(document.MaxDepth)),
		piped("maximally nested document", nested(document.MaxBytes/7), fmt.Sprint(document.MaxDepth)),
		piped(
			"key path",
			strings.NewReader(`{"`+strings.Repeat("k", document.MaxPathBytes+1)+`":`+value+"}"),
			fmt.Sprint(document.MaxPathBytes),
		),
		piped("value size, in the densest document", strings.NewReader(dense), "131"),
	}
}

func newConfigCase(name, text, expectedMessage string) limitTestCase {
	return limitTestCase{
		name:            name,
		command:         []string{"apply"},
		files:           map[string]string{config.DefaultName: text},
		expectedMessage: expectedMessage,
	}
}

func (c limitTestCase) withStdin(stdin io.Reader) limitTestCase {
	c.stdin = stdin
	return c
}

func listConfigLimitCases() []limitTestCase {
	apps := map[string]string{}
	for i := range observe.MaxApps {
		apps[fmt.Sprintf("apps/app-%d.yaml", i)] = ""
	}
	tooManyKeys := fmt.Sprint("keys, and the limit is ", config.MaxMappingKeys)
	// With the fixture's tenant, the count exceeds the limit by one.
	tenants := strings.Fields(repeatWithIndex("t%d ", config.MaxTenants))
	return []limitTestCase{
		newConfigCase("config size", strings.Repeat("#\n", config.MaxBytes/2+1), fmt.Sprint(config.MaxBytes)),
		{
			name:            "infinite config",
			command:         []string{"apply", "--config=/dev/stdin"},
			stdin:           infiniteReader("#\n"),
			expectedMessage: fmt.Sprint(config.MaxBytes),
		},
		newConfigCase("config aliases, nested", "groups:\n"+buildAliasBomb("  "), config.DefaultName),
		newConfigCase(
			"config aliases, repeated",
			"groups:\n  g: &g ["+repeatWithIndex("a%d,", 20_000)+"]\n"+repeatWithIndex("  g%d: *g\n", 20_000),
			"alias",
		),
		newConfigCase("densest config", "apps: ["+strings.Repeat("a,", config.MaxBytes/2-20)+"[]]", config.DefaultName),
		newConfigCase("keys of groups", "groups: {"+repeatWithIndex("g%d: ~, ", 50_000)+"}", tooManyKeys),
		newConfigCase(
			"keys of a map",
			"sources: [{url: 'aws-sm://rds', map: {"+repeatWithIndex("k%d: password, ", 50_000)+"}}]",
			tooManyKeys,
		),
		newConfigCase(
			"keys of files",
			"appOverrides: {web: {files: {"+repeatWithIndex("/f%d: keystore, ", 50_000)+"}}}",
			tooManyKeys,
		),
		newConfigCase("merged keys", "secretLabels: {<<: ["+repeatWithIndex("{k%d: a}, ", 40_000)+"]}", tooManyKeys),
		newConfigCase(
			"waves",
			"tenants: [t]\nrollout:\n  waves:\n"+strings.Repeat("  - {percent: 100}\n", 10_000),
			"the limit is 100",
		),
		{name: "apps", command: []string{"apply"}, files: apps, expectedMessage: fmt.Sprint(observe.MaxApps)},
		{
			name:            "tenants",
			command:         append([]string{"apply"}, tenants...),
			expectedMessage: fmt.Sprint(config.MaxTenants),
		},
	}
}

func listFormatLimitCases() []limitTestCase {
	formatFiles := func(app string, count int) string {
		return "  " + app + ": {files: {" + repeatWithIndex("/f%d: keystore, ", count) + "}}\n"
	}
	var filesOfManyApps strings.Builder
	var apps []string
	for i := range config.MaxFilesPerTenant/config.MaxFilesPerApp + 1 {
		apps = append(apps, fmt.Sprint("app-", i))
		filesOfManyApps.WriteString(
			strings.ReplaceAll(formatFiles(apps[i], config.MaxFilesPerApp), "/f", "/"+apps[i]+"/f"),
		)
	}
	value := `"` + canary.Marker + `"`
	return []limitTestCase{
		newConfigCase(
			"mapped keys",
			"sources: [{url: 'aws-sm://rds', map: {"+repeatWithIndex("k%d: password, ", document.MaxMappedKeys+1)+"}}]",
			fmt.Sprint(document.MaxMappedKeys),
		),
		newConfigCase(
			"files of an app",
			"appOverrides:\n"+formatFiles(unchangedApp, config.MaxFilesPerApp+1),
			fmt.Sprint(config.MaxFilesPerApp),
		),
		newConfigCase(
			"files of a tenant",
			"apps: ["+strings.Join(apps, ",")+"]\nappOverrides:\n"+filesOfManyApps.String(),
			fmt.Sprint(config.MaxFilesPerTenant),
		),
		newConfigCase(
			"infinite file",
			"appOverrides: {"+unchangedApp+": {files: {/f: /dev/stdin}}}",
			fmt.Sprint(document.MaxBytes),
		).withStdin(infiniteReader(value)),
		newConfigCase("variable names, in the densest document", "format: env\nsource: '-'", "32768").
			withStdin(strings.NewReader("{" + repeatWithIndex(`"k%d":0,`, 90_000) + `"a":` + value + "}")),
	}
}

func listPlanLimitCases() []limitTestCase {
	const header = `{"kind":"tiersecret/plan","format":1,"plans":[`
	piped := func(name, prefix, repeatedText, expectedMessage string) limitTestCase {
		stdin := io.MultiReader(strings.NewReader(prefix), infiniteReader(repeatedText))
		return limitTestCase{
			name:            name,
			command:         []string{"apply", "--plan=/dev/stdin"},
			stdin:           stdin,
			expectedMessage: expectedMessage,
		}
	}
	return []limitTestCase{
		piped("plan with infinite tenants", header, "{},", "more than one value for every"),
		piped("plan with infinite nesting", `{"kind":"tiersecret/plan","x":`, "[", "not valid JSON"),
		{
			name:            "plan size",
			command:         []string{"apply", "--plan=plan.json"},
			files:           map[string]string{"plan.json": strings.Repeat(" ", planfile.MaxBytes+1)},
			expectedMessage: fmt.Sprint(planfile.MaxBytes),
		},
	}
}

func listManifestLimitCases() []limitTestCase {
	const filler = "# filler filler filler filler filler filler filler filler filler\n"
	workload, path := renderManifest(unchangedApp), getManifestPath(unchangedApp)
	var all []limitTestCase
	for _, c := range []struct{ name, text, expectedMessage string }{
		{"size", strings.Repeat(filler, yamledit.MaxSize/len(filler)+1), fmt.Sprint(yamledit.MaxSize>>20, " MiB")},
		{"entries", "x: [" + strings.Repeat("0,", yamledit.MaxEntries) + "]\n", fmt.Sprint(yamledit.MaxEntries)},
		{"depth", "x: " + strings.Repeat("[", yamledit.MaxDepth+1) + strings.Repeat("]", yamledit.MaxDepth+1) + "\n", fmt.Sprint(yamledit.MaxDepth)},
		{"aliases", buildAliasBomb(""), "aliases"},
		{"aliases, after the most entries", "x: [" + strings.Repeat("a: 0,", yamledit.MaxEntries-1000) + "]\n" + buildAliasBomb(""), "aliases"},
	} {
		for _, command := range []string{"stamp", "render"} {
			all = append(all, limitTestCase{
				name:            command + " manifest " + c.name,
				command:         []string{command, "--offline"},
				files:           map[string]string{path: workload + c.text},
				expectedMessage: c.expectedMessage,
			})
		}
	}
	piped, tooLarge := []string{
		"render",
		"--offline",
		"--only",
		unchangedApp,
		"-f",
		"-",
	}, fmt.Sprint(
		render.MaxSize>>20,
		" MiB",
	)
	large := map[string]string{}
	for i := range render.MaxSize>>20 + 1 {
		large[fmt.Sprintf("apps/%s/part-%d.yaml", unchangedApp, i)] = "kind: ConfigMap\n" + strings.Repeat(
			filler,
			1<<20/len(filler),
		)
	}
	// All but the last of these documents are within the limits.
	dense := strings.Repeat(
		"---\n"+workload+"x: ["+strings.Repeat("0,", yamledit.MaxEntries-1000)+"]\n",
		10,
	) + buildAliasBomb(
		"",
	)
	return append(
		all,
		limitTestCase{
			name:            "render many dense workloads",
			command:         piped,
			stdin:           strings.NewReader(dense),
			expectedMessage: "more than",
		},
		limitTestCase{
			name:            "render app size",
			command:         []string{"render", "--offline"},
			files:           large,
			expectedMessage: tooLarge,
		},
		limitTestCase{
			name:            "render infinite manifests",
			command:         piped,
			stdin:           infiniteReader(filler),
			expectedMessage: tooLarge,
		},
		limitTestCase{
			name: "render documents", command: piped, expectedMessage: fmt.Sprint(render.MaxDocuments),
			stdin: strings.NewReader(workload + strings.Repeat("---\nkind: ConfigMap\n", render.MaxDocuments+1)),
		},
	)
}

// buildAliasBomb returns keys whose aliases expand to 10^12 items.
func buildAliasBomb(indent string) string {
	var text strings.Builder
	text.WriteString(indent + "b0: &b0 [a]\n")
	for i := range 12 {
		fmt.Fprintf(&text, "%sb%d: &b%[2]d [%s]\n", indent, i+1, strings.Repeat(fmt.Sprintf("*b%d,", i), 10))
	}
	return text.String()
}

func repeatWithIndex(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// infiniteReader repeats its text indefinitely.
type infiniteReader string

func (e infiniteReader) Read(buffer []byte) (int, error) {
	return copy(buffer, strings.Repeat(string(e), max(len(buffer)/len(e), 1))), nil
}
