package document

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
)

// CompareKey compares two payloads at and below key, which may be spelled in any way that Spring accepts,
// a variable's name or a file's mount path. isPresent reports that at least one of them has the key.
func CompareKey(a, b payload.Payload, key string) (isPresent, isEqualAtKey bool) {
	if slices.Contains(a.Projection.Files, key) || slices.Contains(b.Projection.Files, key) {
		return compareNamedEntries(listFiles(a), listFiles(b), []string{key})
	}
	leavesOfA := findLeaves(a.JSON, key)
	leavesOfB := findLeaves(b.JSON, key)
	if a.Projection.Format == naming.FormatEnv || b.Projection.Format == naming.FormatEnv {
		return compareVariables(listVariables(a), listVariables(b), key, slices.Concat(leavesOfA, leavesOfB))
	}
	return len(leavesOfA)+len(leavesOfB) > 0, slices.EqualFunc(leavesOfA, leavesOfB, func(x, y namedLeaf) bool {
		return x.uniformName == y.uniformName && isEqual(x.leaf, y.leaf, bytes.Equal)
	})
}

// compareVariables compares the variables of the leaves that key matches. A Secret of the format env has no JSON and
// so no leaves; a variable that only one side has therefore matches by the prefix of its name.
func compareVariables(a, b map[string]sensitive.Bytes, key string, leaves []namedLeaf) (isPresent, isEqualAtKey bool) {
	keyVariable := formatVariableName(path{key})
	names := []string{keyVariable}
	for _, leaf := range leaves {
		names = append(names, leaf.variable)
	}
	var difference Difference
	difference.compareEntries(a, b, "")
	for _, change := range difference.Changes {
		if change.Op != Changed && keyVariable != "" && strings.HasPrefix(change.Path, keyVariable+"_") {
			names = append(names, change.Path)
		}
	}
	return compareNamedEntries(a, b, names)
}

func compareNamedEntries(a, b map[string]sensitive.Bytes, names []string) (isPresent, areEqual bool) {
	areEqual = true
	for _, name := range names {
		x, isInA := a[name]
		y, isInB := b[name]
		isPresent = isPresent || isInA || isInB
		areEqual = areEqual && isInA == isInB && bytes.Equal(x.Reveal(), y.Reveal())
	}
	return isPresent, areEqual
}

type namedLeaf struct {
	uniformName string
	variable    string
	leaf        *node
}

// findLeaves returns the leaves that key matches, sorted by name.
func findLeaves(value sensitive.Bytes, key string) []namedLeaf {
	root := parseValue(value)
	if root == nil || len(root.members) == 0 {
		return nil
	}
	var leaves []namedLeaf
	root.visitLeaves(nil, func(keyPath path, leaf *node) {
		if name := parsePropertyName(strings.Join(keyPath, ".")); name.isMatchedBy(key) || keyPath.String() == key {
			parts := make([]string, len(name))
			for index, e := range name {
				parts[index] = e.getUniformText()
			}
			leaves = append(leaves, namedLeaf{strings.Join(parts, "."), formatVariableName(keyPath), leaf})
		}
	})
	slices.SortFunc(leaves, func(x, y namedLeaf) int { return strings.Compare(x.uniformName, y.uniformName) })
	return leaves
}
