package detect

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

// FormatConfig returns the proposal as a commented tiersecret.yaml.
func (p *Proposal) FormatConfig() []byte {
	var config bytes.Buffer
	config.WriteString("# The settings of tiersecret. This file contains no secret values.\n\n" +
		"# Each tenant's JSON document.\n# source: aws-sm://{tenant}\n\n# The namespace of each tenant's Secrets and workloads.\n")
	switch {
	case p.Namespace == "":
		config.WriteString("# namespace: \"{tenant}\"\n")
	case strings.Contains(p.AppPath, tenantPlaceholder) && !strings.Contains(p.Namespace, tenantPlaceholder):
		// The namespace comes from one tenant's overlay, so it must not become every tenant's.
		fmt.Fprintf(
			&config, "tenants:\n- {name: %s, namespace: %s}\n", formatScalar(p.Tenant), formatScalar(p.Namespace),
		)
	default:
		fmt.Fprintf(&config, "namespace: %s\n", formatScalar(p.Namespace))
	}
	if p.Apps == nil {
		fmt.Fprintf(&config, "\n# Each match of this pattern is an app.\nappPath: %s\n", formatScalar(p.AppPath))
	} else {
		fmt.Fprintf(
			&config,
			"\n# The apps share this path, and each selects the workload with its name.\nappPath: %s\napps: %s\n",
			formatScalar(p.AppPath),
			formatList(p.Apps),
		)
	}
	if len(p.Alternatives) > 0 {
		config.WriteString("# These paths have workloads too:\n")
	}
	for _, pattern := range p.Alternatives {
		fmt.Fprintf(&config, "#   %s\n", strconv.Quote(pattern))
	}
	config.WriteString("\n# Apps that get no Secret and no injection.\n")
	if len(p.ExcludedApps) == 0 {
		config.WriteString("# excludeApps: [nginx]\n")
	} else {
		fmt.Fprintf(&config, "excludeApps: %s\n", formatList(p.ExcludedApps))
	}
	config.WriteString("\n# The path, workload or container of an app, where its name does not identify them.\n")
	if len(p.Workloads) == 0 {
		config.WriteString("# appOverrides:\n#   blog: {path: k8s/blog-k8s, workload: blog, container: app}\n")
	} else {
		config.WriteString("appOverrides:\n")
	}
	for _, app := range slices.Sorted(maps.Keys(p.Workloads)) {
		fmt.Fprintf(&config, "  %s: {workload: %s}\n", formatScalar(app), formatScalar(p.Workloads[app]))
	}
	return config.Bytes()
}

func formatScalar(text string) string { return yamledit.FormatFlow(yamledit.Text(text)) }

func formatList(texts []string) string {
	items := make([]string, len(texts))
	for i, text := range texts {
		items[i] = formatScalar(text)
	}
	return "[" + strings.Join(items, ", ") + "]"
}
