//go:build e2e && node

package e2e

import (
	"archive/tar"
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tiersecret/kubectl-tiersecret/test/script"
	"github.com/tiersecret/kubectl-tiersecret/test/testenv"
)

const (
	// bootTimeout is long because the guest's processor is emulated.
	bootTimeout = 15 * time.Minute
	// gatewayAddress is the loopback interface of QEMU's network namespace, as the guest addresses it.
	gatewayAddress = "10.0.2.2"
)

const kubeletConfigFormat = `apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
port: %s
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupDriver: cgroupfs
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
makeIPTablesUtilChains: false
localStorageCapacityIsolation: false
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 50Mi}
`

const kubeconfigFormat = `apiVersion: v1
kind: Config
clusters: [{name: test, cluster: {server: %q, tls-server-name: 127.0.0.1, certificate-authority: ca.crt}}]
users: [{name: test, user: {token: %q}}]
contexts: [{name: test, context: {cluster: test, user: test}}]
current-context: test
`

// TestNode runs testdata/node/*.txtar beside a real kubelet and containerd. Those change cgroups and sysctls, so they run
// only in a QEMU guest, which hack/build-node has built in $NODE_GUEST. In addition to the commands of package script,
// the scripts have:
//
//	create-tenants NAME...  creates each namespace, and copies testdata/node/apps to the directory NAME
//	$FIXTURES               the directory testdata/node
//
// The kubelet's API has no authentication, so all of it runs in a network namespace.
func TestNode(t *testing.T) {
	guestDirectory := os.Getenv("NODE_GUEST")
	if guestDirectory == "" {
		t.Fatal("NODE_GUEST is not set; run `make e2e-node`")
	}
	if !isIsolated() {
		// Download and build first: the namespace has no network.
		requireNoError(t, testenv.BuildServers(t.Context(), testenv.Options{Controllers: true}))
		_, err := testenv.BuildProduct(t.Context(), t.TempDir())
		requireNoError(t, err)
		rerunIsolated(t)
		return
	}
	configureLinuxNamespaces(t)

	suite := script.NewSuite(t)
	startGuest(t, suite.Cluster, guestDirectory)
	fixtures := filepath.Join(suite.ModuleRoot, "test", "e2e", "testdata", "node")
	suite.HasKubelet = true
	suite.Env = []string{"FIXTURES=" + fixtures, "TIERSECRET_APPS_DIR={tenant}"}
	suite.Commands = map[string]script.Command{"create-tenants": script.DisallowNegation(createTenants)}
	suite.Run(t, fixtures, *update)
}

func createTenants(ts *testscript.TestScript, args []string) {
	script.ValidateArgs(ts, args, "NAME...")
	state := script.GetState(ts)
	for _, name := range args {
		ts.Check(state.Suite.Cluster.CreateNamespace(state.Context, name))
		ts.Check(os.CopyFS(ts.MkAbs(name), os.DirFS(filepath.Join(ts.Getenv("FIXTURES"), "apps"))))
	}
}

// startGuest boots the guest, and returns once its node is Ready. There is no scheduler, so pods must name the node.
func startGuest(t *testing.T, cluster *testenv.Cluster, guestDirectory string) {
	t.Helper()
	kubeletPort, dir := findFreePorts(t, 1)[0], t.TempDir()
	writeKubeletArchive(t, filepath.Join(dir, "kubelet.tar"), cluster.Admin, kubeletPort)
	guest := startServer(t, dir, "guest", []string{"TMPDIR=" + dir}, "qemu-system-x86_64",
		"-accel", "tcg", "-m", "2048", "-nodefaults", "-display", "none", "-serial", "stdio", "-no-reboot",
		"-kernel", filepath.Join(guestDirectory, "vmlinuz"),
		"-initrd", filepath.Join(guestDirectory, "initramfs.cpio"),
		// norandmaps lets QEMU reuse a program's translated code.
		"-append", "console=ttyS0 quiet panic=-1 mitigations=off init_on_alloc=0 norandmaps",
		"-drive", "format=raw,if=virtio,snapshot=on,file="+filepath.Join(guestDirectory, "root.img"),
		"-drive", "format=raw,if=virtio,file=kubelet.tar",
		"-nic", fmt.Sprintf("user,model=virtio-net-pci,ipv6=off,hostfwd=tcp:127.0.0.1:%[1]s-:%[1]s", kubeletPort),
	)
	requireNoError(t, guest.WaitUntilWithTimeout(t.Context(), bootTimeout, func(ctx context.Context) error {
		nodes := testenv.Ref{Resource: "nodes"}
		status, err := cluster.Query(ctx, nodes, `{.items[*].status.conditions[?(@.type=="Ready")].status}`)
		if err == nil && status != "True" {
			return fmt.Errorf("the node's Ready condition is %q", status)
		}
		return err
	}))
}

// writeKubeletArchive writes the tar archive that the guest extracts into /etc/kubelet.
func writeKubeletArchive(t *testing.T, path string, admin testenv.Credentials, kubeletPort string) {
	t.Helper()
	server := strings.Replace(admin.Server, "127.0.0.1", gatewayAddress, 1)
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	requireNoError(t, writer.AddFS(fstest.MapFS{
		"config.yaml": {Data: fmt.Appendf(nil, kubeletConfigFormat, kubeletPort)},
		"kubeconfig":  {Data: fmt.Appendf(nil, kubeconfigFormat, server, admin.Token)},
		"ca.crt":      {Data: admin.CA},
	}))
	requireNoError(t, writer.Close())
	requireNoError(t, os.WriteFile(path, archive.Bytes(), 0o600))
}
