package patchfile

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

// transformer is one document of a patch file: the configuration of a transformer that is built into Kustomize.
type transformer struct {
	kind, name  string
	annotations yamledit.Map
	// lines are the fields after metadata.
	lines []string
}

func (t transformer) format() []byte {
	var text bytes.Buffer
	fmt.Fprintf(&text, "apiVersion: builtin\nkind: %s\nmetadata:\n  name: %s\n", t.kind, t.name)
	if len(t.annotations) > 0 {
		fmt.Fprintf(&text, "  annotations: %s\n", yamledit.FormatFlow(t.annotations))
	}
	text.WriteString(strings.Join(t.lines, "\n") + "\n")
	return text.Bytes()
}

// listTransformers returns the program's stages. Their names start with prefix.
func (p *program) listTransformers(prefix string) []transformer {
	removeScratch := newPatchOperation("remove", "/"+scratchField, nil)
	stages := []transformer{
		{kind: "ReplacementTransformer", name: prefix + ".copy", lines: p.formatCopies()},
		{kind: "AnnotationsTransformer", name: prefix + ".create-mappings", lines: p.formatMappingCreation()},
		{kind: "ReplacementTransformer", name: prefix + ".create-lists", lines: p.formatListCreation()},
		{kind: "PatchTransformer", name: prefix + ".edit", lines: p.formatPatch(p.listPatchOperations()...)},
		{kind: "ReplacementTransformer", name: prefix + ".copy-back", lines: p.formatCopiesBack()},
		{kind: "PatchTransformer", name: prefix + ".clean-up", lines: p.formatPatch(removeScratch)},
	}
	return slices.DeleteFunc(stages, func(stage transformer) bool { return len(stage.lines) == 0 })
}

// formatCopies fails the build if the workload or a container is missing, because a source must match exactly one.
func (p *program) formatCopies() []string {
	var replacements []string
	for _, slot := range p.slots {
		source := newNodePath(p.workload.Object, slot.node).formatSource()
		replacements = append(replacements, p.formatReplacement(source, scratchFieldPath+slot.key, true))
	}
	return formatBlock("replacements:", replacements)
}

// formatMappingCreation adds the placeholder to each mapping. It also turns a null into an empty list wherever a path
// marks the field with [], since a replacement cannot add an item to a null.
func (p *program) formatMappingCreation() []string {
	var fieldSpecs []string
	add := func(collection location, suffix string, creates bool) {
		path := scratchFieldSpec + collection.key + collection.path.formatFieldSpec() + suffix
		fieldSpec := yamledit.Map{newField("path", path), {Name: "create", Value: yamledit.Bool(creates)}}
		fieldSpecs = append(fieldSpecs, "- "+yamledit.FormatFlow(fieldSpec))
	}
	for _, mapping := range p.mappings {
		add(mapping, "", true)
	}
	for _, list := range p.lists {
		add(list, "[]/"+placeholder, false)
	}
	return formatBlock("annotations: {"+placeholder+": x}\nfieldSpecs:", fieldSpecs)
}

// formatListCreation appends the placeholder to each list.
func (p *program) formatListCreation() []string {
	var replacements []string
	for _, list := range p.lists {
		target := list.formatTarget() + ".[name=" + placeholder + "].value"
		replacements = append(replacements, p.formatReplacement("kind", target, true))
	}
	return formatBlock("replacements:", replacements)
}

// listPatchOperations also stores the values of the assignments, for which a replacement needs a source.
func (p *program) listPatchOperations() []yamledit.Map {
	operations := slices.Clone(p.tests)
	for _, mapping := range p.mappings {
		operations = append(operations, newPatchOperation("remove", mapping.formatPointer()+"/"+placeholder, nil))
	}
	for _, list := range p.lists {
		operations = append(operations, newPatchOperation("remove", list.formatPointer()+"/-1", nil))
	}
	for index, assignment := range p.assignments {
		operations = append(
			operations,
			newPatchOperation("add", scratchPointer+formatValueKey(index), assignment.value),
		)
	}
	return slices.Concat(operations, p.removals, p.insertions)
}

func (p *program) formatCopiesBack() []string {
	var replacements []string
	for index, assignment := range p.assignments {
		source := scratchFieldPath + formatValueKey(index)
		replacements = append(replacements, p.formatReplacement(source, assignment.fieldPath, assignment.creates))
	}
	for _, slot := range p.slots {
		target := newNodePath(p.workload.Object, slot.node).formatTarget()
		replacements = append(replacements, p.formatReplacement(scratchFieldPath+slot.key, target, false))
	}
	return formatBlock("replacements:", replacements)
}

func formatValueKey(index int) string { return fmt.Sprint("value", index) }

func (p *program) formatReplacement(sourcePath, targetPath string, creates bool) string {
	selector, options := p.newSelector(p.workload.Name), ""
	if creates {
		options = ", options: {create: true}"
	}
	return fmt.Sprintf(
		"- source: %s\n  targets: [{select: %s, fieldPaths: [%s]%s}]",
		yamledit.FormatFlow(append(selector, newField("fieldPath", sourcePath))),
		yamledit.FormatFlow(selector),
		yamledit.FormatFlow(yamledit.Text(targetPath)),
		options,
	)
}

func (p *program) formatPatch(operations ...yamledit.Map) []string {
	lines := make([]string, len(operations))
	for index, operation := range operations {
		lines[index] = "  - " + yamledit.FormatFlow(operation)
	}
	target := yamledit.FormatFlow(p.newSelector(regexp.QuoteMeta(p.workload.Name)))
	return formatBlock("target: "+target+"\npatch: |", lines)
}

func (p *program) newSelector(name string) yamledit.Map {
	return yamledit.Map{newField("group", p.workload.Group), newField("kind", p.workload.Kind), newField("name", name)}
}

// formatBlock returns nil if there are no items.
func formatBlock(heading string, items []string) []string {
	if len(items) == 0 {
		return nil
	}
	return append([]string{heading}, items...)
}
