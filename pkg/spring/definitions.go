package spring

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
)

var propertyLinePattern = regexp.MustCompile(`(?m)^[ \t]*([^#!\s=:][^\s=:]*)`)

// addDefinitions records the names in one of a jar's application.yml or application.properties files.
func (m *Metadata) addDefinitions(fileName string, text []byte) {
	if m.definedNames == nil {
		return
	}
	isComplete := true
	if strings.HasSuffix(fileName, ".properties") {
		for _, match := range propertyLinePattern.FindAllSubmatch(text, -1) {
			m.definedNames[document.ParseName(string(match[1])).Compact()] = true
		}
	} else {
		isComplete = m.addYAMLDefinitions(text)
	}
	importsOtherSources := m.definedNames[document.ParseName("spring.config.import").Compact()]
	if !isComplete || importsOtherSources {
		m.definedNames = nil
	}
}

func (m *Metadata) addYAMLDefinitions(text []byte) (isComplete bool) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var root yaml.Node
		if err := decoder.Decode(&root); err != nil {
			return errors.Is(err, io.EOF)
		}
		if !m.addYAMLNames(root.Content[0], "") {
			return false
		}
	}
}

// addYAMLNames does not follow an alias of a mapping, and then reports that names are missing.
func (m *Metadata) addYAMLNames(node *yaml.Node, prefix string) (isComplete bool) {
	m.definedNames[prefix] = true
	if node.Kind != yaml.MappingNode {
		return node.Alias == nil || node.Alias.Kind == yaml.ScalarNode
	}
	for index := 0; index+1 < len(node.Content); index += 2 {
		name := prefix + document.ParseName(node.Content[index].Value).Compact()
		if !m.addYAMLNames(node.Content[index+1], name) {
			return false
		}
	}
	return true
}
