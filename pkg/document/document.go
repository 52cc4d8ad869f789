// Package document computes each app's value from a tenant's JSON documents: it parses, merges, encodes, compares and
// explains them. It does no I/O, and no finding, error or difference contains any part of a value.
package document

import (
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
)

// The limits of a document.
const (
	MaxBytes     = 1 << 20
	MaxDepth     = 64
	MaxPathBytes = 1024
)

const perAppKey = "_perApp"

// Document is one parsed source. It is immutable after Parse, so tenants can share it.
type Document struct {
	source   string
	text     sensitive.Bytes
	common   *node // nil when the text is not a JSON object
	blocks   []block
	blocksOf map[string][]*node
	findings collector
}

// block is one entry of _perApp.
type block struct {
	apps  []string
	value *node
}

// Parse parses data; source names it in findings. Parse errors are stored as findings, which Stack.Resolve returns.
func Parse(source string, data sensitive.Bytes) *Document {
	doc := &Document{source: source, blocksOf: map[string][]*node{}}
	if root := doc.parse(data, &doc.findings); root != nil {
		doc.splitLayers(root, &doc.findings)
	}
	return doc
}

// IsEmpty reports whether the document sets nothing for any app.
func (d *Document) IsEmpty() bool {
	return d.common != nil && len(d.common.members) == 0 &&
		!slices.ContainsFunc(d.blocks, func(b block) bool { return len(b.value.members) > 0 })
}

// HasCommonKeys reports whether the document has a key outside _perApp. It is false for a document that did not parse.
func (d *Document) HasCommonKeys() bool { return d.common != nil && len(d.common.members) > 0 }

// ListNamedApps returns the names that the blocks use, in document order.
func (d *Document) ListNamedApps() []string {
	var names []string
	for _, block := range d.blocks {
		names = append(names, block.apps...)
	}
	return names
}

// splitLayers separates the common keys from the blocks.
func (d *Document) splitLayers(root *node, findings *collector) {
	d.common = &node{kind: kindObject, layer: root.layer}
	for _, entry := range root.members {
		switch {
		case entry.name != perAppKey:
			d.common.members = append(d.common.members, entry)
		case entry.value.kind == kindObject:
			for _, named := range entry.value.members {
				d.addBlock(named, findings)
			}
		case entry.value.kind != kindNull:
			findings.add(Error, "per-app-not-object", entry.value, path{perAppKey}, "_perApp is not an object",
				`write it as {"app": {...}, "other, third": {...}}`)
		}
	}
	checkLayer(d.common, path{}, 0, findings)
}

func (d *Document) addBlock(entry member, findings *collector) {
	keyPath := path{perAppKey, entry.name}
	if entry.value.kind != kindObject {
		findings.add(Error, "block-not-object", entry.value, keyPath, keyPath.String()+" is not an object",
			"a block contains the keys that its apps get: write it as {...}, or remove it")
		return
	}
	entry.value.setLayer(&layer{document: d, block: entry.name, rank: len(d.blocks) + 1})
	var apps []string
	for name := range strings.SplitSeq(entry.name, ",") {
		name = strings.TrimSpace(name)
		if earlier := d.blocksOf[name]; name != "" && (len(earlier) == 0 || earlier[len(earlier)-1] != entry.value) {
			apps = append(apps, name)
			d.blocksOf[name] = append(earlier, entry.value)
		}
	}
	if len(apps) == 0 {
		findings.add(
			Warning,
			"block-without-app",
			entry.value,
			keyPath,
			keyPath.String()+" names no app",
			"name its apps, or remove it",
		)
	}
	d.blocks = append(d.blocks, block{apps: apps, value: entry.value})
	checkLayer(entry.value, keyPath, len(keyPath), findings)
}
