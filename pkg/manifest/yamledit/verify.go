package yamledit

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

// verify returns an error unless data decodes to the file with exactly edits applied,
// both with yaml.v3, which located them, and with the parser of kubectl and Argo CD.
func (f *File) verify(before source, edits []Edit, data []byte) error {
	if err := CheckSize(f.origin, data); err != nil {
		return fmt.Errorf("%w, once edited", err)
	}
	edited, err := ParsePart(f.origin, data)
	if err == nil && len(f.roots) == 1 {
		edited.addRootIfEmpty()
	}
	if err != nil || len(edited.roots) != len(f.roots) {
		return newUnsafeEditError(edits[0])
	}
	after := newSource(string(edited.text))
	byDocument := make([][]Edit, len(f.roots))
	for _, edit := range edits {
		byDocument[edit.operand.document] = append(byDocument[edit.operand.document], edit)
	}
	for i, documentEdits := range byDocument {
		oldText := before.getDocumentText(f.starts, i)
		newText := after.getDocumentText(edited.starts, i)
		if len(documentEdits) == 0 {
			if oldText != newText {
				return newUnsafeEditError(edits[0])
			}
			continue
		}
		isEditedAsDecoded := differsOnlyBy(documentEdits, decodeNode(f.roots[i].raw), decodeNode(edited.roots[i].raw))
		if isEditedAsDecoded && isEditedForKubectl(documentEdits, oldText, newText) {
			continue
		}
		if _, err := decodeText([]byte(oldText)); err != nil {
			return newNoJSONFormError(f.roots[i])
		}
		return newUnsafeEditError(documentEdits[0])
	}
	return nil
}

// isEditedForKubectl reports whether the parser of kubectl reads newText as oldText with the edits. Replaced scalars
// leave the structure as it is, so for a new hash it is sufficient that this parser finds their new values.
func isEditedForKubectl(edits []Edit, oldText, newText string) bool {
	newValue, err := decodeText([]byte(newText))
	if err != nil {
		return false
	}
	if !slices.ContainsFunc(edits, func(edit Edit) bool { return edit.operation != replace }) {
		return !slices.ContainsFunc(edits, func(edit Edit) bool { return edit.isShadowedIn(newValue) })
	}
	oldValue, err := decodeText([]byte(oldText))
	return err == nil && differsOnlyBy(edits, oldValue, newValue)
}

func differsOnlyBy(edits []Edit, before, after any) bool {
	for _, edit := range edits {
		before = edit.applyTo(before)
		after = edit.dropEmptyParents(after)
	}
	return reflect.DeepEqual(before, after)
}

func newNoJSONFormError(root *Node) error {
	return usererror.New("%s: this document has no JSON form, so kubectl cannot read it", root.Position()).
		Hint("look for a {{ template }} outside quotes, a key that is not a string, or an alias into another document")
}
