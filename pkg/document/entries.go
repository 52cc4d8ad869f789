package document

import (
	"maps"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
)

// encodeVariables returns the payload of naming.FormatEnv, or the zero Payload if there are no variables.
func encodeVariables(variables map[string]sensitive.Bytes) payload.Payload {
	if len(variables) == 0 {
		return payload.Payload{}
	}
	projection := naming.Projection{Format: naming.FormatEnv, Variables: slices.Sorted(maps.Keys(variables))}
	return payload.Payload{Projection: projection, Entries: variables}
}

// attachFiles returns base, which has no files, with the content of each mount path.
func attachFiles(base payload.Payload, files map[string]sensitive.Bytes) payload.Payload {
	if len(files) == 0 {
		return base
	}
	extended := base
	if base.IsEmpty() {
		extended.Projection.Format = naming.FormatNone
	}
	extended.Projection.Files = slices.Sorted(maps.Keys(files))
	extended.Entries = make(map[string]sensitive.Bytes, len(base.Entries)+len(files))
	maps.Copy(extended.Entries, base.Entries)
	for mountPath, content := range files {
		extended.Entries[naming.FormatFileKey(mountPath)] = content
	}
	return extended
}
