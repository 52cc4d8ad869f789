package document

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
)

// DiffPayloads compares everything that an app receives. An empty payload means no config.
// Change.Path is a variable's name if either payload is in naming.FormatEnv, and a mount path for a file.
func DiffPayloads(before, after payload.Payload) Difference {
	var difference Difference
	if before.Projection.Format == naming.FormatEnv || after.Projection.Format == naming.FormatEnv {
		difference.compareEntries(listVariables(before), listVariables(after), "")
	} else {
		difference = Diff(before.JSON, after.JSON)
	}
	difference.compareEntries(listFiles(before), listFiles(after), "file")
	hasValue := func(p payload.Payload) bool { return !p.IsEmpty() && p.Projection.Format != naming.FormatNone }
	old := before.Projection.AppFormat
	current := after.Projection.AppFormat
	if old != current && hasValue(before) && hasValue(after) {
		difference.Note = fmt.Sprintf("the format changes from %s to %s", old.Describe(), current.Describe())
	}
	return difference
}

// ListPayloadPaths returns the Change.Path of each key or variable of value.
func ListPayloadPaths(value payload.Payload) []string {
	if value.Projection.Format == naming.FormatEnv {
		return value.Projection.Variables
	}
	return ListKeyPaths(value.JSON)
}

// listVariables returns the variables that value has in naming.FormatEnv, or would have.
func listVariables(value payload.Payload) map[string]sensitive.Bytes {
	if value.Projection.Format == naming.FormatEnv {
		return selectEntries(value, value.Projection.Variables, func(name string) string { return name })
	}
	if root := parseValue(value.JSON); root != nil {
		return flattenVariables(root, &collector{})
	}
	return nil
}

func listFiles(value payload.Payload) map[string]sensitive.Bytes {
	return selectEntries(value, value.Projection.Files, naming.FormatFileKey)
}

func selectEntries(
	value payload.Payload,
	names []string,
	getDataKey func(name string) string,
) map[string]sensitive.Bytes {
	entries := map[string]sensitive.Bytes{}
	for _, name := range names {
		if content, isPresent := value.Entries[getDataKey(name)]; isPresent {
			entries[name] = content
		}
	}
	return entries
}

func (d *Difference) compareEntries(before, after map[string]sensitive.Bytes, note string) {
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if old, existed := before[name]; !existed {
			d.Changes = append(d.Changes, Change{Op: Added, Path: name, Note: note})
		} else if !bytes.Equal(old.Reveal(), after[name].Reveal()) {
			d.Changes = append(d.Changes, Change{Op: Changed, Path: name, Note: note})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if _, remains := after[name]; !remains {
			d.Changes = append(d.Changes, Change{Op: Removed, Path: name, Note: note})
		}
	}
}
