package main

import (
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/tiersecret/kubectl-tiersecret/test/sample"
	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

// measureSizes times an idle run of every command through kubectl, and of the plugin.
func (b *bench) measureSizes() {
	commands := []string{
		"version",
		"diff",
		"apply",
		"prune",
		"stamp",
		"sync",
		"render",
		"status",
		"explain sp-back",
		"validate",
		"history",
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintf(table, "ms\t%s\ttiersecret-cmp\t\n", strings.Join(commands, "\t"))
	for _, size := range []struct {
		label, tenant      string
		apps, keys, others int
	}{
		{"1 app", "one", 1, 0, 0},
		{"19 apps", "usual", sample.DefaultAppCount, 0, 0},
		{"500 apps", "many", 500, 0, 0},
		{"64 KB document", "large", sample.DefaultAppCount, 1500, 0},
		{"5,000 other Secrets", "unrelated", sample.DefaultAppCount, 0, 5000},
	} {
		dir := b.createPluginTenant(size.tenant, size.apps)
		var keys strings.Builder
		for i := range size.keys {
			fmt.Fprintf(&keys, `"group%04d":{"someKey":"0123456789abcd"},`, i)
		}
		b.Store.PutString(size.tenant, "{"+keys.String()+b.renderDocument(size.tenant)[1:])
		b.createObjects(size.tenant, size.others, func(i int) string {
			return fmt.Sprintf(
				"apiVersion: v1\nkind: Secret\nmetadata: {name: other-%d}\nstringData: {release: %s}",
				i,
				strings.Repeat("x", 2000),
			)
		})
		_, err := b.NewRemote(b.ctx, dir)
		b.recordError(err)

		// No Application exists, so a changed entry would stay pending, and no run would be idle. A new entry does not.
		b.recordError(
			b.cluster.Delete(b.ctx, testenv.Ref{Resource: "configmaps", Namespace: "tiersecret", Name: size.tenant}),
		)
		b.run(b.newProductJob(dir, "sync", size.tenant))
		jobs := []job{b.newKubectlJob(dir, "version")}
		for _, command := range commands[1:] {
			words := strings.Fields(command)
			j := b.newKubectlJob(dir, append([]string{words[0], size.tenant}, words[1:]...)...)
			j.allowsExitCode1 = command == "status" // nothing is deployed
			jobs = append(jobs, j)
		}
		fmt.Fprint(table, size.label, "\t")
		for _, median := range b.measureMedians(7, append(jobs, b.newGenerateJob(dir, size.tenant))...) {
			fmt.Fprintf(table, "%d\t", median.Milliseconds())
		}
		fmt.Fprintln(table)
	}
	if b.err == nil {
		b.recordError(table.Flush())
	}
}
