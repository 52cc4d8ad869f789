package render

import (
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
)

const (
	enableHelmFlag     = "--enable-helm"
	loadRestrictorFlag = "--load-restrictor"
)

// ReadKustomizeFlags returns the extra flags for kustomize build from the environment.
// They replace Argo CD's kustomize.buildOptions, which Argo CD does not pass to a plugin.
func ReadKustomizeFlags(getenv func(string) string) []string {
	return strings.Fields(getenv("TIERSECRET_KUSTOMIZE_BUILD_OPTIONS"))
}

// AddRequiredFlags returns flags with those that source cannot be built without, so that whatever deploys it must use
// them too. The plugin does not call it, because the administrator of Argo CD decides its flags.
func AddRequiredFlags(flags []string, repo *appdir.Repo, source appdir.Source) []string {
	if source.Kind != appdir.KindKustomize {
		return flags
	}
	layers, err := repo.ListLayers(source.Path)
	if err != nil {
		return flags // the build reports it
	}
	flags = slices.Clip(flags)
	if !hasFlag(flags, enableHelmFlag) && len(repo.ListChartHomes(layers)) > 0 {
		flags = append(flags, enableHelmFlag)
	}
	if !hasFlag(flags, loadRestrictorFlag) && repo.ReadsOutsideLayers(layers) && repo.ConfinesBuild(layers) {
		flags = append(flags, loadRestrictorFlag+"=LoadRestrictionsNone")
	}
	return flags
}

// MayRunHelm reports whether the build of source can depend on the cluster's capabilities, or have random fields.
func MayRunHelm(source appdir.Source, opts Options) bool {
	return source.Kind == appdir.KindHelm || hasFlag(opts.KustomizeFlags, enableHelmFlag)
}

func hasFlag(flags []string, name string) bool {
	return slices.ContainsFunc(
		flags,
		func(flag string) bool { return flag == name || strings.HasPrefix(flag, name+"=") },
	)
}
