package testenv

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// The server programs.
const (
	etcdProgram              = "etcd"
	apiServerProgram         = "kube-apiserver"
	controllerManagerProgram = "kube-controller-manager"
)

// assetsVariable names a directory with etcd and kube-apiserver, as setup-envtest installs them.
const assetsVariable = "KUBEBUILDER_ASSETS"

// BuildServers builds the servers that a Cluster with these options needs, and that are not available yet.
func BuildServers(ctx context.Context, options Options) error {
	_, err := findServers(ctx, options)
	return err
}

// findServers returns the path of each program that options needs. etcd and kube-apiserver are taken from
// $KUBEBUILDER_ASSETS if it is set. The rest are built on first use, into the user's cache, which all clones share.
func findServers(ctx context.Context, options Options) (map[string]string, error) {
	paths, programs := map[string]string{}, []string{etcdProgram, apiServerProgram}
	if assets := os.Getenv(assetsVariable); assets != "" {
		for _, program := range programs {
			path, err := filepath.Abs(filepath.Join(assets, program))
			if err == nil {
				paths[program], err = exec.LookPath(path)
			}
			if err != nil {
				return nil, fmt.Errorf(
					"%s=%s has no %s; unset it to build the servers: %w", assetsVariable, assets, program, err,
				)
			}
		}
		programs = nil
	}
	if options.Controllers {
		programs = append(programs, controllerManagerProgram)
	}
	dir, err := buildServerPrograms(ctx, programs)
	for _, program := range programs {
		paths[program] = filepath.Join(dir, program)
	}
	return paths, err
}

func buildServerPrograms(ctx context.Context, programs []string) (string, error) {
	const etcdModule = "go.etcd.io/etcd/server/v3"
	root, err := FindModuleRoot(ctx)
	if err != nil {
		return "", err
	}
	module := filepath.Join(root, "test", "servers")
	kubernetesVersion, kubernetesErr := readRequiredVersion(module, "k8s.io/kubernetes")
	etcdVersion, etcdErr := readRequiredVersion(module, etcdModule)
	if err := errors.Join(kubernetesErr, etcdErr); err != nil {
		return "", err
	}
	name := "kubernetes-" + kubernetesVersion + "-etcd-" + etcdVersion
	return buildMissing(name, programs, func(dir string, missing []string) error {
		packages := make([]string, len(missing))
		for i, program := range missing {
			if packages[i] = "k8s.io/kubernetes/cmd/" + program; program == etcdProgram {
				packages[i] = etcdModule
			}
		}
		// Without gitVersion the API server reports a version that clients cannot parse.
		ldflags := "-s -w -X k8s.io/component-base/version.gitVersion=" + kubernetesVersion
		err := buildWithProgress(ctx, module, dir, ldflags, packages...)
		if err != nil || !slices.Contains(missing, etcdProgram) {
			return err
		}
		// Go names etcd's binary after its module path, which ends in "server/v3".
		return os.Rename(filepath.Join(dir, "server"), filepath.Join(dir, etcdProgram))
	})
}
