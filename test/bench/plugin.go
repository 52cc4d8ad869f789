package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tiersecret/kubectl-tiersecret/test/sample"
	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

// placeholderSecret is how argocd-vault-plugin delivers a value. It cannot merge, so its source has the app's final
// value.
const placeholderSecret = `apiVersion: v1
kind: Secret
metadata: {name: sp-back}
stringData: {` + dataKey + `: "<path:merged#value>"}
`

func (b *bench) measurePlugin() {
	generate := b.newGenerateJob(b.createPluginTenant("plugin", sample.DefaultAppCount), "plugin")
	kustomize := job{
		dir:  b.copyApp(generate.dir, "kustomization.yaml", "resources: [workload.yaml, service.yaml]\n"),
		args: []string{"kustomize", "build"},
	}
	startUp := job{dir: generate.dir, args: []string{generate.args[0], "--help"}}
	times := b.measureMedians(101, generate, kustomize, startUp)
	b.printRatio("tiersecret-cmp generate / kustomize build", times[0], times[1], "at most 1.2")
	b.printRatio("tiersecret-cmp generate / start-up", times[0], times[2], "")
	b.printMemory("memory", generate, "under 40")
	b.printRow("requests", fmt.Sprint(b.countRequests(generate)), "1")
	if b.peers.vaultPlugin != "" {
		b.measureVaultPlugin(generate)
	}
}

func (b *bench) measureVaultPlugin(generate job) {
	var value string
	for _, name := range listSecretNames(b.run(generate)) {
		value = b.readValue("plugin", name)
	}
	source, err := json.Marshal(map[string]string{"value": value})
	b.recordError(err)
	b.Store.PutString("merged", string(source))
	peer := job{
		dir:  b.copyApp(generate.dir, "secret.yaml", placeholderSecret),
		args: []string{b.peers.vaultPlugin, "generate", "."},
		env:  []string{"AVP_TYPE=awssecretsmanager"},
	}
	objects, err := testenv.DecodeManifests(b.run(peer))
	b.recordError(err)
	var peerValue string
	for _, object := range objects {
		if text, found, _ := unstructured.NestedString(object.Object, "stringData", dataKey); found {
			peerValue = text
		}
	}
	b.assertEqualValues("argocd-vault-plugin", value, peerValue)
	times := b.measureMedians(51, peer, generate)
	b.printRatio("argocd-vault-plugin / tiersecret-cmp", times[0], times[1], "at least 4")
}

// copyApp returns a copy of an app's directory with one more file.
func (b *bench) copyApp(dir, fileName, text string) string {
	copied := filepath.Join(b.Home, "with-"+fileName)
	b.recordError(os.CopyFS(copied, os.DirFS(dir)))
	b.writeFile(filepath.Join(copied, fileName), text)
	return copied
}

// createPluginTenant creates a tenant that is delivered through the plugin, with revisionCount revisions.
func (b *bench) createPluginTenant(name string, apps int) string {
	dir := b.createTenant(name, apps)
	b.recordError(b.cluster.CreateNamespace(b.ctx, "tiersecret"))
	b.writeFile(filepath.Join(dir, "tiersecret.yaml"), "argocd: {}\n"+retentionSetting)
	b.createRevisions(b.newProductJob(dir, "apply", name), name)
	return dir
}

func (b *bench) newGenerateJob(repo, tenant string) job {
	return job{
		dir:  filepath.Join(repo, "apps/sp-back"),
		args: []string{filepath.Join(b.bin, "tiersecret-cmp"), "generate"},
		env: []string{
			"ARGOCD_APP_NAME=sp-back",
			"ARGOCD_APP_NAMESPACE=" + tenant,
			"ARGOCD_APP_SOURCE_PATH=apps/sp-back",
		},
	}
}
