package workload_test

import (
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"
)

// The generated manifest is a tree of these. Its other leaves are strings of YAML.
type (
	field struct {
		name  string
		value any
	}
	mapping  []field
	sequence []any
	// blockScalar is a string that is written as a block scalar where it can be.
	blockScalar struct{}
)

// drawManifest returns a Deployment with a sidecar, in which each parent of the injection may be missing, null or
// empty.
func drawManifest(t *rapid.T) mapping {
	optional := func(name, empty string, full any) mapping {
		value := rapid.SampledFrom([]any{nil, "", "null", "~", "Null", empty, full, full, full}).Draw(t, name)
		if value == nil {
			return nil
		}
		return mapping{{name, value}}
	}
	shuffled := func(fields mapping, more ...field) mapping {
		return rapid.Permutation(append(fields, more...)).Draw(t, "order")
	}
	env := optional(
		"env",
		"[]",
		sequence{mapping{{"name", "A"}, {"value", blockScalar{}}}, mapping{{"name", "B"}, {"value", `'$(A) #1'`}}},
	)
	envFrom := optional("envFrom", "[]", sequence{mapping{{"configMapRef", mapping{{"name", "defaults"}}}}})
	mounts := optional("volumeMounts", "[]", sequence{mapping{{"name", "cache"}, {"mountPath", "/cache"}}})
	volumes := optional("volumes", "[]", sequence{mapping{{"name", "cache"}, {"emptyDir", "{}"}}})
	web := shuffled(
		slices.Concat(env, envFrom, mounts),
		field{"name", "web"},
		field{"image", `"web:1"`},
		field{"args", sequence{"서울", blockScalar{}}},
	)
	containers := rapid.Permutation(sequence{web, mapping{{"name", "proxy"}}}).Draw(t, "containers")
	annotations := optional("annotations", "{}", mapping{{"note", blockScalar{}}})
	metadata := optional("metadata", "{}", shuffled(annotations, field{"labels", mapping{{"app", "web"}}}))
	template := shuffled(metadata, field{"spec", shuffled(volumes, field{"containers", containers})})
	return shuffled(
		mapping{
			{"apiVersion", "apps/v1"},
			{"kind", "Deployment"},
			{"metadata", mapping{{"name", "web"}}},
			{"spec", mapping{{"template", template}}},
		},
	)
}

// yamlStyleGenerator formats a tree in a random style.
type yamlStyleGenerator struct {
	t                           *rapid.T
	indent, listIndent, dashGap int
}

func drawText(t *rapid.T) string {
	indent := rapid.IntRange(1, 4).Draw(t, "indent")
	w := yamlStyleGenerator{
		t,
		indent,
		rapid.SampledFrom([]int{0, indent}).Draw(t, "list indent"),
		rapid.SampledFrom([]int{2, 4}).Draw(t, "dash gap"),
	}
	text := w.drawChoice(
		"", "---\n", "# 주석\n--- # first\n", "kind: Service\n---\n",
	) + w.formatBlock(
		drawManifest(t),
		0,
	) + w.drawChoice(
		"", "---\nkind: Service\n", "...\n",
	)
	if rapid.Bool().Draw(t, "no final newline") {
		text = strings.TrimSuffix(text, "\n")
	}
	return w.drawChoice("", "\ufeff") + strings.ReplaceAll(text, "\n", w.drawChoice("\n", "\r\n"))
}

func (w yamlStyleGenerator) drawChoice(choices ...string) string {
	return rapid.SampledFrom(choices).Draw(w.t, "style")
}

func (w yamlStyleGenerator) drawLineEnd() string {
	return w.drawChoice("\n", "\n", "\n", "  \n", " # 끝: - x\n", "\n\n", "\n# - env:\n")
}

func (w yamlStyleGenerator) formatBlock(node any, column int) string {
	var text strings.Builder
	indentation := strings.Repeat(" ", column)
	switch node := node.(type) {
	case mapping:
		for _, field := range node {
			fmt.Fprintf(
				&text,
				"%s"+w.drawChoice("%s", "%s", `"%s"`)+":%s",
				indentation,
				field.name,
				w.formatValue(field.value, column),
			)
		}
	case sequence:
		for _, item := range node {
			if fields, ok := item.(mapping); ok && w.drawChoice("compact", "compact", "other") == "compact" {
				text.WriteString(indentation + "-" + w.formatBlock(fields, column+w.dashGap)[column+1:])
			} else {
				text.WriteString(indentation + "-" + w.formatValue(item, column))
			}
		}
	}
	return text.String()
}

// formatValue formats what follows a colon or a dash in this column.
func (w yamlStyleGenerator) formatValue(node any, column int) string {
	indent := w.indent
	switch node := node.(type) {
	case string:
		return strings.TrimRight(" "+node, " ") + w.drawLineEnd()
	case blockScalar:
		return fmt.Sprintf(
			" %s\n%sfirst\n\n%[2]s# second\n%s",
			w.drawChoice("|", "|+", ">-"),
			strings.Repeat(" ", column+indent),
			w.drawChoice("", "\n"),
		)
	case sequence:
		indent = w.listIndent
	}
	if rapid.IntRange(0, 9).Draw(w.t, "flow") == 9 {
		return " " + w.formatFlow(node, w.drawChoice("", " ", "\n"+strings.Repeat(" ", column+2))) + w.drawLineEnd()
	}
	return w.drawChoice("", "", "", " &unused") + w.drawLineEnd() + w.formatBlock(node, column+indent)
}

func (w yamlStyleGenerator) formatFlow(node any, gap string) string {
	var parts []string
	switch node := node.(type) {
	case mapping:
		for _, field := range node {
			parts = append(parts, field.name+": "+w.formatFlow(field.value, gap))
		}
		return "{" + gap + strings.Join(parts, ", "+gap) + w.drawChoice("", ",") + gap + "}"
	case sequence:
		for _, item := range node {
			parts = append(parts, w.formatFlow(item, gap))
		}
		return "[" + gap + strings.Join(parts, ","+gap) + gap + "]"
	case blockScalar:
		return `"a \"}, ]"`
	}
	return fmt.Sprint(node)
}
