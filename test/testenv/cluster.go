package testenv

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	_ "embed"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

//go:embed crds.yaml
var argoCRDs string

// Options configure a Cluster.
type Options struct {
	// Controllers starts the workload controllers, which create ReplicaSets and pods.
	// There is no kubelet, so pods stay pending.
	Controllers bool
}

// Cluster is a real API server with RBAC on. Its methods act as the administrator.
type Cluster struct {
	*Client

	// Admin reaches the API server directly, with every permission.
	Admin Credentials

	dir         string
	serverPaths map[string]string
	processes   []*Process
}

// StartCluster returns once the API server serves Argo's kinds. The caller must call Stop.
func StartCluster(ctx context.Context, options Options) (*Cluster, error) {
	serverPaths, err := findServers(ctx, options)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "tiersecret-cluster-")
	if err != nil {
		return nil, err
	}
	c := &Cluster{dir: dir, serverPaths: serverPaths}
	err = c.startAPIServer(ctx)
	if err == nil {
		err = c.InstallCRDs(ctx, argoCRDs)
	}
	if err == nil && options.Controllers {
		err = c.startControllers()
	}
	if err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

// Stop kills the servers and removes their data.
func (c *Cluster) Stop() error {
	for _, process := range slices.Backward(c.processes) {
		process.Stop()
	}
	return os.RemoveAll(c.dir)
}

func (c *Cluster) startAPIServer(ctx context.Context) error {
	ports, err := FindFreePorts(ctx, 3)
	if err != nil {
		return err
	}
	etcdURL, peerURL := "http://127.0.0.1:"+ports[0], "http://127.0.0.1:"+ports[1]
	if err := c.writeCredentials("https://127.0.0.1:" + ports[2]); err != nil {
		return err
	}
	if c.Client, err = newClient(c.Admin.NewRESTConfig()); err != nil {
		return err
	}

	etcd, err := c.startServer(etcdProgram, "--data-dir=etcd-data", "--unsafe-no-fsync",
		"--listen-client-urls="+etcdURL, "--advertise-client-urls="+etcdURL, "--listen-peer-urls="+peerURL)
	if err != nil {
		return err
	}
	if err := etcd.WaitUntil(ctx, NewPortCheck(ports[0])); err != nil {
		return err
	}
	apiserver, err := c.startServer(
		apiServerProgram,
		"--etcd-servers="+etcdURL,
		"--bind-address=127.0.0.1",
		"--secure-port="+ports[2],
		"--tls-cert-file=tls.crt",
		"--tls-private-key-file=tls.key",
		"--advertise-address=127.0.0.1",
		"--endpoint-reconciler-type=none", // the reconciler rejects a loopback address
		"--authorization-mode=RBAC",
		"--token-auth-file=tokens.csv",
		"--service-account-issuer=https://cluster.invalid",
		"--service-account-key-file=accounts.key",
		"--service-account-signing-key-file=accounts.key",
		"--disable-admission-plugins=ServiceAccount", // no controller creates the default accounts
		"--service-cluster-ip-range=198.18.0.0/16",
	)
	if err != nil {
		return err
	}
	return apiserver.WaitUntil(ctx, func(ctx context.Context) error {
		return c.discovery.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
	})
}

func (c *Cluster) writeCredentials(server string) error {
	certificate, tlsKey, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		return err
	}
	signer, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	accountsKey, err := keyutil.MarshalPrivateKeyToPEM(signer)
	if err != nil {
		return err
	}
	c.Admin = Credentials{Server: server, CA: certificate, Token: rand.Text()}
	write := func(name string, data []byte) error { return os.WriteFile(filepath.Join(c.dir, name), data, 0o600) }
	return errors.Join(
		write("tls.crt", certificate),
		write("tls.key", tlsKey),
		write("accounts.key", accountsKey),
		write("tokens.csv", []byte(c.Admin.Token+",admin,admin,system:masters\n")),
		c.Admin.WriteKubeconfig(filepath.Join(c.dir, "kubeconfig")),
	)
}

// InstallCRDs applies CustomResourceDefinitions, and returns once the API server serves them.
func (c *Cluster) InstallCRDs(ctx context.Context, manifests string) error {
	definitions, err := DecodeManifests(manifests)
	if err != nil {
		return err
	}
	if err := c.Apply(ctx, "", manifests); err != nil {
		return err
	}
	return WaitUntil(ctx, func(ctx context.Context) error {
		c.mapper.Reset()
		for _, definition := range definitions {
			if _, err := c.Get(ctx, Ref{Resource: definition.GetName()}); err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *Cluster) startControllers() error {
	_, err := c.startServer(
		controllerManagerProgram,
		"--kubeconfig=kubeconfig",
		"--leader-elect=false",
		"--secure-port=0",
		"--controllers=deployment,replicaset,statefulset,job,garbagecollector,namespace,resourcequota",
		"--kube-api-qps=500",
		"--kube-api-burst=1000",
	)
	return err
}

// startServer uses no caller context, because the server outlives the call.
func (c *Cluster) startServer(name string, args ...string) (*Process, error) {
	cmd := exec.CommandContext(context.Background(), c.serverPaths[name], args...)
	cmd.Dir, cmd.Env = c.dir, []string{"HOME=" + c.dir}
	process, err := StartProcess(cmd, filepath.Join(c.dir, name+".log"))
	if err == nil {
		c.processes = append(c.processes, process)
	}
	return process, err
}
