package yamledit

import (
	"bytes"

	"go.yaml.in/yaml/v3"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

// Within these limits, time and memory grow linearly with a file's size.
const (
	// MaxSize is the maximum size of one parsed text. The API server accepts no object over 3 MiB.
	MaxSize = 4 << 20
	// MaxEntries is the maximum number of lines, list items and flow entries in one text. Each costs up to 700 bytes.
	MaxEntries = 150_000
	// MaxDepth is the maximum nesting depth, with aliases expanded.
	MaxDepth = 128
	// MaxExpansion is the approximate number of bytes that alias expansion may add to a file.
	MaxExpansion = 1 << 20
)

// CheckSize rejects a text that exceeds MaxSize or MaxEntries. It counts punctuation, so it overestimates the entries.
func CheckSize(origin Origin, text []byte) error {
	const hint = "split it into smaller files"
	if len(text) > MaxSize {
		return usererror.New("%s: more than %d MiB of YAML", origin.formatPosition(1), MaxSize>>20).Hint(hint)
	}
	if countEntries(text) > MaxEntries {
		return usererror.New("%s: more than %d lines and entries", origin.formatPosition(1), MaxEntries).Hint(hint)
	}
	return nil
}

func countEntries(text []byte) int {
	count := func(mark string) int { return bytes.Count(text, []byte(mark)) }
	return max(count("\n"), count("\r")) + count("- ") + count("? ") + count(",") + count("[") + count("{")
}

// nodeSize estimates the bytes of punctuation and indentation around a value.
const nodeSize = 8

// expandedSize is the size and depth of a node with its aliases expanded.
type expandedSize struct{ size, depth int }

// limitChecker enforces MaxDepth and MaxExpansion without expanding any alias.
type limitChecker struct {
	origin    Origin
	anchors   map[*yaml.Node]expandedSize
	aliased   map[*yaml.Node]*yaml.Node
	expansion int
}

func newLimitChecker(origin Origin) *limitChecker {
	return &limitChecker{origin: origin, anchors: map[*yaml.Node]expandedSize{}, aliased: map[*yaml.Node]*yaml.Node{}}
}

func (c *limitChecker) measure(node *yaml.Node, depth int) (expandedSize, error) {
	if depth > MaxDepth {
		return expandedSize{}, newDepthError(c.origin.formatPosition(node.Line))
	}
	if node.Kind == yaml.AliasNode {
		return c.measureAlias(node, depth)
	}
	total := expandedSize{size: nodeSize + len(node.Value)}
	for _, child := range node.Content {
		part, err := c.measure(child, depth+1)
		if err != nil {
			return expandedSize{}, err
		}
		total = expandedSize{size: total.size + part.size, depth: max(total.depth, part.depth+1)}
	}
	if node.Anchor != "" {
		c.anchors[node] = total
	}
	return total, nil
}

func (c *limitChecker) measureAlias(alias *yaml.Node, depth int) (expandedSize, error) {
	operand, complete := c.anchors[alias.Alias]
	if !complete || depth+operand.depth > MaxDepth { // an alias inside its own anchor nests infinitely
		return expandedSize{}, newDepthError(c.origin.formatPosition(alias.Line))
	}
	c.expansion += operand.size
	if c.expansion > MaxExpansion {
		return expandedSize{}, newAliasLimitError(c.origin.formatPosition(alias.Line))
	}
	c.aliased[alias.Alias] = alias
	return operand, nil
}

// MemoryBudget enforces MaxEntries and MaxExpansion on the sum of several files. The zero value is ready to use.
type MemoryBudget struct{ entryCount, expansion int }

// Add adds file to the totals, and returns an error if one exceeds its limit.
func (b *MemoryBudget) Add(file *File) error {
	b.expansion += file.expansion
	if b.expansion > MaxExpansion {
		return newAliasLimitError(file.origin.formatPosition(1))
	}
	b.entryCount += countEntries(file.text)
	if b.entryCount > MaxEntries {
		return usererror.New("%s: the app's workloads have more than %d lines and entries", file.origin.formatPosition(1), MaxEntries).
			Hint("move some of them into another app")
	}
	return nil
}

func newAliasLimitError(position string) error {
	return usererror.New("%s: aliases expand to more than %d MiB", position, MaxExpansion>>20).
		Hint("use fewer aliases, or aliases of smaller parts")
}

func newDepthError(position string) error {
	return usererror.New("%s: nested more than %d levels deep", position, MaxDepth).
		Hint("look for unclosed brackets, or an alias inside its own anchor")
}
