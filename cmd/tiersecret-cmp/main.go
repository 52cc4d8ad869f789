// Command tiersecret-cmp is the Argo CD Config Management Plugin: the cmp commands of kubectl-tiersecret alone.
package main

import (
	"github.com/tiersecret/kubectl-tiersecret/pkg/cli/cmp"
	"github.com/tiersecret/kubectl-tiersecret/pkg/cli/process"
)

// version is set by the linker.
var version string

func main() { process.Main(version, cmp.NewSidecarCommand) }
