// Command tiersecret-cmp is the Argo CD Config Management Plugin: the cmp commands of kubectl-tiersecret alone.
//
// Its TLS fallback for a server without ML-KEM is X25519, because generating the default P-384 key share
// would take a quarter of each render. No secret value crosses that connection.
//
//go:debug tlsdemote256ecc=0
package main

import (
	"github.com/tiersecret/kubectl-tiersecret/pkg/cli/cmp"
	"github.com/tiersecret/kubectl-tiersecret/pkg/cli/process"
)

// version is set by the linker.
var version string

func main() { process.Main(version, cmp.NewSidecarCommand) }
