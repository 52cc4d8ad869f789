package detect

import (
	"bytes"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

// ParseConfig returns the result of FormatConfig, as the other commands would read it from the directory root.
func (p *Proposal) ParseConfig(root string) (*config.File, error) {
	return config.Parse(filepath.Join(root, config.DefaultName), p.FormatConfig())
}

// FormatConfig returns the proposal as a commented tiersecret.yaml.
func (p *Proposal) FormatConfig() []byte {
	var text bytes.Buffer
	text.WriteString("# The settings of tiersecret. This file contains no secret values.\n\n" +
		"# Each tenant's JSON document.\n# source: aws-sm://{tenant}\n\n" +
		"# The namespace of each tenant's Secrets and workloads.\n")
	if p.Namespace == "" {
		text.WriteString("# namespace: \"{tenant}\"\n")
	} else {
		fmt.Fprintf(&text, "namespace: %s\n", formatScalar(p.Namespace))
	}
	p.writeTenants(&text)
	p.writePaths(&text)
	text.WriteString("\n# Apps that get no Secret and no injection.\n")
	if len(p.Exclusions) == 0 {
		text.WriteString("# excludeApps: [nginx]\n")
	} else {
		fmt.Fprintf(&text, "excludeApps: %s\n", formatList(slices.Sorted(maps.Keys(p.Exclusions))))
	}
	if len(p.WorkloadKinds) > 0 {
		text.WriteString("\n# Kinds with a pod template that are not built in.\nworkloadKinds:\n")
	}
	for _, kind := range p.WorkloadKinds {
		fields := formatFields("group", kind.Group, "kind", kind.Kind, "podTemplatePath", kind.PodTemplatePath)
		fmt.Fprintf(&text, "- {%s}\n", fields)
	}
	p.writeOverrides(&text)
	return text.Bytes()
}

// writeTenants lists all tenants if one has settings of its own, because an unlisted one is then rejected.
func (p *Proposal) writeTenants(text *bytes.Buffer) {
	if !slices.ContainsFunc(p.Tenants, func(t TenantSettings) bool { return t.Namespace != "" || t.Apps != nil }) {
		return
	}
	text.WriteString("\n# All tenants, with the settings in which they differ.\ntenants:\n")
	for _, tenant := range p.Tenants {
		fields := formatFields("name", tenant.Name, "namespace", tenant.Namespace)
		if tenant.Apps != nil {
			fields += ", apps: " + formatList(tenant.Apps)
		}
		fmt.Fprintf(text, "- {%s}\n", fields)
	}
}

func (p *Proposal) writePaths(text *bytes.Buffer) {
	switch {
	case p.Apps != nil:
		text.WriteString("\n# The apps share this path, and each selects the workload with its name.\n")
		fmt.Fprintf(text, "appPath: %s\napps: %s\n", formatScalar(p.AppPath), formatList(p.Apps))
	case p.AppPath != "":
		fmt.Fprintf(text, "\n# Each match of this pattern is an app.\nappPath: %s\n", formatScalar(p.AppPath))
	}
	if len(p.Helm.ValuesFiles) > 0 {
		text.WriteString(
			"\n# List the same values files as the Applications do. The last one receives the injection.\nhelm:\n",
		)
		if p.Helm.Chart != "" {
			fmt.Fprintf(text, "  chart: %s\n", formatScalar(p.Helm.Chart))
		}
		fmt.Fprintf(text, "  valuesFiles: %s\n", formatList(p.Helm.ValuesFiles))
	}
	if len(p.Alternatives) > 0 {
		text.WriteString("# These paths have workloads too:\n")
	}
	for _, alternative := range p.Alternatives {
		fmt.Fprintf(text, "#   %s\n", strconv.Quote(alternative))
	}
}

func (p *Proposal) writeOverrides(text *bytes.Buffer) {
	text.WriteString("\n# The path, workload or container of an app, where its name does not identify them.\n")
	overrides := maps.Clone(p.Overrides)
	maps.DeleteFunc(overrides, func(_ string, override appdir.Override) bool { return override == appdir.Override{} })
	if len(overrides) == 0 {
		text.WriteString("# appOverrides:\n#   blog: {path: k8s/blog-k8s, workload: blog, container: app}\n")
	} else {
		text.WriteString("appOverrides:\n")
	}
	for _, app := range slices.Sorted(maps.Keys(overrides)) {
		override := overrides[app]
		fields := formatFields("path", override.Path, "workload", override.Workload, "container", override.Container)
		fmt.Fprintf(text, "  %s: {%s}\n", formatScalar(app), fields)
	}
}

// formatFields takes names and values in turn, and omits the fields whose values are empty.
func formatFields(namesAndValues ...string) string {
	var fields []string
	for pair := range slices.Chunk(namesAndValues, 2) {
		if pair[1] != "" {
			fields = append(fields, pair[0]+": "+formatScalar(pair[1]))
		}
	}
	return strings.Join(fields, ", ")
}

func formatScalar(text string) string { return yamledit.FormatFlow(yamledit.Text(text)) }

func formatList(texts []string) string {
	items := make([]string, len(texts))
	for i, text := range texts {
		items[i] = formatScalar(text)
	}
	return "[" + strings.Join(items, ", ") + "]"
}
