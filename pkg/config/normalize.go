package config

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

const (
	maxExpandedNodes = 500_000
	maxNestingDepth  = 32
)

// aliasExpander copies a YAML tree with its aliases and merge keys expanded, so that later steps need not handle them.
type aliasExpander struct{ nodeCount int }

func (e *aliasExpander) expand(node *yaml.Node, depth int) (*yaml.Node, error) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	switch e.nodeCount++; {
	case e.nodeCount > maxExpandedNodes:
		return nil, usererror.New("line %d: aliases expand to more than %d values", node.Line, maxExpandedNodes).
			Hint("move common settings to the top level")
	case depth > maxNestingDepth:
		return nil, usererror.New("line %d: nested more than %d levels deep", node.Line, maxNestingDepth).
			Hint("look for an alias inside its own anchor")
	case node.Kind == yaml.ScalarNode:
		return node, nil
	}
	expanded := &yaml.Node{Kind: node.Kind, Line: node.Line, Content: make([]*yaml.Node, len(node.Content))}
	for i, child := range node.Content {
		var err error
		if expanded.Content[i], err = e.expand(child, depth+1); err != nil {
			return nil, err
		}
	}
	if node.Kind == yaml.MappingNode {
		return expanded, expandMergeKeys(expanded)
	}
	return expanded, nil
}

// expandMergeKeys replaces each << entry by the entries that it merges. An explicit key takes
// precedence over a merged one, and an earlier merged mapping over a later one.
func expandMergeKeys(mapping *yaml.Node) error {
	var content, sources []*yaml.Node
	isSet := map[string]bool{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		switch key, value := pair[0], pair[1]; {
		case key.Tag != "!!merge":
			content, isSet[key.Value] = append(content, pair...), true
		case value.Kind == yaml.SequenceNode:
			sources = append(sources, value.Content...)
		default:
			sources = append(sources, value)
		}
	}
	for _, source := range sources {
		if source.Kind != yaml.MappingNode {
			return usererror.New("line %d: a merge key needs a mapping or a list of mappings", source.Line).
				Hint("write it as <<: *NAME")
		}
		for pair := range slices.Chunk(source.Content, 2) {
			if !isSet[pair[0].Value] {
				content, isSet[pair[0].Value] = append(content, pair...), true
			}
		}
	}
	mapping.Content = content
	return nil
}

// expandShorthands rewrites the short forms in a tree without aliases into the long ones, so that one strict decoding
// serves both.
func expandShorthands(settings *yaml.Node) {
	for i := 0; settings.Kind == yaml.MappingNode && i < len(settings.Content); i += 2 {
		switch value := settings.Content[i+1]; settings.Content[i].Value {
		case "tenants":
			wrapScalars(value, "name")
			for _, tenant := range value.Content {
				expandShorthands(tenant)
			}
		case "sources":
			wrapScalars(value, "url")
		case "appOverrides":
			for pair := range slices.Chunk(value.Content, 2) {
				expandShorthands(pair[len(pair)-1])
			}
		case "files":
			wrapScalarValues(value, "url")
		case "argocd":
			settings.Content[i+1] = addEnabledKey(value)
		}
	}
}

func wrapScalars(list *yaml.Node, key string) {
	for i, item := range list.Content {
		if list.Kind == yaml.SequenceNode && item.Kind == yaml.ScalarNode {
			list.Content[i] = newMapping(item.Line, key, item)
		}
	}
}

func wrapScalarValues(mapping *yaml.Node, key string) {
	for i := 1; mapping.Kind == yaml.MappingNode && i < len(mapping.Content); i += 2 {
		if value := mapping.Content[i]; value.Kind == yaml.ScalarNode {
			mapping.Content[i] = newMapping(value.Line, key, value)
		}
	}
}

// addEnabledKey returns an argocd section, which may be null or a boolean, as a mapping with the key "enabled".
func addEnabledKey(section *yaml.Node) *yaml.Node {
	switch {
	case section.Tag == "!!null":
		return newMapping(section.Line, "enabled", newScalar("true"))
	case section.Kind == yaml.ScalarNode:
		return newMapping(section.Line, "enabled", section)
	case section.Kind != yaml.MappingNode:
		return section
	}
	for pair := range slices.Chunk(section.Content, 2) {
		if pair[0].Value == "enabled" {
			return section
		}
	}
	section.Content = append(section.Content, newScalar("enabled"), newScalar("true"))
	return section
}

func newMapping(line int, key string, value *yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Line: line, Content: []*yaml.Node{newScalar(key), value}}
}

func newScalar(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }
