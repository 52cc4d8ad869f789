package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cli/process"
	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/inspect"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/render"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/report"
)

type renderOptions struct {
	tenantOptions

	render inspect.RenderOptions
}

func newRenderCommand(f *factory) *cobra.Command {
	o := &renderOptions{
		tenantOptions: newTenantOptions(f, report.Render, newPreview(operation.Render)),
		render:        inspect.RenderOptions{Stdin: f.Streams.In},
	}
	command := &cobra.Command{
		Use:   "render TENANT",
		Args:  process.RequireArgs(1, 1),
		Short: "Print the apps' manifests, with each Secret and hash injected",
		Long: `Build each app from its plain directory, kustomization or Helm chart, inject it, and print all of
them or none. A hash that no Secret holds yet is rejected: run apply first.`,
		Example: `  # Deploy without GitOps
  kubectl tiersecret apply tenant-a
  kubectl tiersecret render tenant-a | kubectl apply -n tenant-a -f -

  # Inject into what another tool built
  helm template web ./chart | kubectl tiersecret render tenant-a --only web -f -`,
		RunE: newRunFunc(o),
	}
	o.addFlags(command, o.addVersionFlags, o.addOnlyFlag, addAdoptFlag, addAllowRemovalsFlag, o.addOfflineFlag)
	flags := command.Flags()
	flags.StringVarP(
		&o.render.Path, "filename", "f", "", "a file, a directory or - with the manifests of the app named by --only",
	)
	flags.BoolVar(&o.render.Build.Recurse, "recursive", true, "include a plain directory's subdirectories")
	flags.StringArrayVar(
		&o.render.Build.ValuesFiles, "values", nil, "a Helm values file, relative to the chart's directory",
	)
	flags.StringVar(&o.render.Build.ReleaseName, "release-name", "", "the Helm release's name (default: the app's)")
	return command
}

func (o *renderOptions) Validate() error {
	switch {
	case o.render.Path != "" && len(o.operation.Only) != 1:
		return usererror.New("-f holds the manifests of one app").Hint("name it with --only APP")
	case o.render.Path == "-" && slices.Contains(o.sourceURLs, "-"):
		return usererror.New("both the source and the manifests are on standard input").
			Hint("give one of them as a file")
	default:
		return o.tenantOptions.Validate()
	}
}

func (o *renderOptions) Run(ctx context.Context) error {
	o.render.Build.KustomizeFlags = render.ReadKustomizeFlags(o.Getenv)
	return o.runInspection(func(inspector *inspect.Inspector, tenants []config.Tenant) ([]inspect.Result, error) {
		manifests, results, err := inspector.Render(ctx, tenants[0], o.operation, o.render)
		if err == nil {
			_, err = o.Streams.Out.Write(manifests)
		}
		return results, err
	})
}
