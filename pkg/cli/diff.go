package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery/git"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/orchestrate"
	"github.com/tiersecret/kubectl-tiersecret/pkg/planfile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/report"
)

type diffOptions struct {
	deployOptions

	outPath string
}

func newDiffCommand(f *factory) *cobra.Command {
	o := &diffOptions{deployOptions: newDeployOptions(f, report.Diff, newPreview(operation.Sync), git.ModeRead)}
	o.outputFormats = append(o.outputFormats, markdownOutput)
	command := &cobra.Command{
		Use:   "diff TENANT...",
		Short: "Show which keys would change, and which apps would roll out",
		Long: `Compare each app's value with its Secret, and show key paths, never values.
Exit 1 if a value differs, a hash is not delivered yet, or a removed app's Secret can be pruned.`,
		Example: `  # What would apply change?
  kubectl tiersecret diff tenant-a

  # For review: a pull-request comment, and the plan that apply --plan or sync --plan executes
  kubectl tiersecret diff --all -o markdown --out plan.json

  # Preview an edit before saving it
  kubectl tiersecret diff tenant-a --source - < edited.json

  # Compare with an earlier version
  kubectl tiersecret diff tenant-a --version-id 4f1c9a2e`,
		RunE: newRunFunc(o),
	}
	o.addFlags(
		command,
		o.addVersionFlags,
		o.addOnlyFlag,
		o.addFleetFlags,
		addAdoptFlag,
		addReconfigureFlag,
		addAllowRemovalsFlag,
	)
	command.Flags().
		StringVar(&o.outPath, "out", "", "save the plan, which holds no value, for apply --plan or sync --plan")
	return command
}

func (o *diffOptions) Run(ctx context.Context) error {
	publisher := o.newPublisher()
	defer publisher.Close()
	results, err := o.deploy(ctx, publisher)
	if o.outPath != "" {
		err = errors.Join(err, o.savePlan(results, err == nil))
	}
	return o.printResults(results, err)
}

// savePlan removes an earlier plan at the path unless every tenant was planned, so that it is not applied instead.
func (o *diffOptions) savePlan(results []orchestrate.Result, isComplete bool) error {
	file := planfile.File{All: o.selection.All, Only: o.operation.Only}
	for _, result := range results {
		if isComplete = isComplete && result.Delivery.GetLastAttempt().Err == nil; isComplete {
			file.Plans = append(file.Plans, result.Delivery.GetLastAttempt().Plan)
		}
	}
	if !isComplete {
		return planfile.Discard(o.outPath)
	}
	return planfile.Write(o.outPath, file)
}
