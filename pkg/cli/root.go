// Package cli is the command line. Each command has an options struct: Complete fills it from flags and variables,
// Validate rejects invalid combinations, and Run calls the Reconciler or the Inspector and prints the report.
package cli

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cli/cmp"
	"github.com/tiersecret/kubectl-tiersecret/pkg/cli/process"
	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/report"
)

// completionProgramName is the name under which kubectl asks a plugin for completions.
const completionProgramName = "kubectl_complete-tiersecret"

// NewRootCommand returns the command tree.
func NewRootCommand(environment process.Environment) *cobra.Command {
	root := &cobra.Command{
		Use:         "kubectl-tiersecret",
		Annotations: map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl tiersecret"},
		Short:       "Keep one Secret per app from a tenant's JSON, and roll out only the apps whose value changed",
		Long: `tiersecret reads a tenant's JSON from AWS, computes each app's value, keeps one Secret
per app, and puts the value's hash on the pod template, so that only the apps whose value
changed roll out. It never prints a value.

Every standard kubectl flag works, though only the common ones are listed. Flags override
TIERSECRET_* variables, which override tiersecret.yaml.

Exit 0: done, or no difference. Exit 1: a difference, or an invalid document. Exit 2: an error.`,
		Example: `  kubectl tiersecret diff tenant-a
  kubectl tiersecret sync tenant-a
  kubectl tiersecret status tenant-a --wait
  kubectl tiersecret rollback tenant-a`,
	}
	if args := environment.Args; len(args) > 0 &&
		strings.TrimSuffix(filepath.Base(args[0]), ".exe") == completionProgramName {
		root.SetArgs(append([]string{cobra.ShellCompRequestCmd}, args[1:]...))
	}
	f := newFactory(environment)
	f.addFlags(root)
	cmpCommand := cmp.NewCommand(environment, func(defaultTimeout time.Duration) (*cluster.Client, error) {
		timeout, err := f.getRequestTimeout(defaultTimeout)
		if err != nil {
			return nil, err
		}
		return f.newClusterPool(timeout).GetClient(*f.configFlags.Context)
	})
	addGroup(root, "Secrets:", newDiffCommand(f), newApplyCommand(f), newPruneCommand(f))
	addGroup(root, "Delivery:", newStampCommand(f), newSyncCommand(f), newRenderCommand(f), cmpCommand)
	addGroup(root, "Revisions:", newRollbackCommand(f), newResumeCommand(f), newRestoreCommand(f), newHistoryCommand(f))
	addGroup(root, "Freezes:", newFreezeCommand(f), newUnfreezeCommand(f))
	addGroup(root, "Inspection:", newStatusCommand(f), newExplainCommand(f), newValidateCommand(f))
	addGroup(root, "Fleet:", newCompareCommand(f), newSchemaCommand(f))
	root.AddCommand(newInitCommand(environment), newVersionCommand(environment))
	for _, command := range root.Commands() {
		hideIneffectiveFlags(command, root.PersistentFlags())
	}
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
		root.AddCommand(command)
	}
}

// commandOptions is implemented by the options of every command about tenants.
type commandOptions interface {
	Complete(command *cobra.Command, args []string) error
	Validate() error
	Run(ctx context.Context) error
	printReport(result report.Report) error
}

// newRunFunc returns a command's RunE. An invalid option is printed as a report too, so that -o json covers it.
func newRunFunc(o commandOptions) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		err := o.Complete(command, args)
		if err == nil {
			err = o.Validate()
		}
		if err != nil {
			return o.printReport(report.Report{Err: err})
		}
		return o.Run(command.Context())
	}
}
