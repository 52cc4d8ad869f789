// Command kubectl-tiersecret is the kubectl plugin.
package main

import (
	"github.com/tiersecret/kubectl-tiersecret/pkg/cli"
	"github.com/tiersecret/kubectl-tiersecret/pkg/cli/process"
)

// version is set by the linker.
var version string

func main() { process.Main(version, cli.NewRootCommand) }
