package spring

import (
	"bytes"
	"encoding/json/v2"
	"errors"
	"fmt"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/keytree"
)

// MaxMetadataBytes is the limit of one metadata file.
const MaxMetadataBytes = 16 << 20

// Property is a key that an app binds, or once did.
type Property struct {
	Type Type
	// IsRemoved reports that Spring no longer binds the key. Such a key is also deprecated.
	IsDeprecated, IsRemoved bool
	Replacement             string
}

// Metadata is the union of an app's configuration metadata. It is immutable once it has been read.
type Metadata struct {
	// Keys has the names of the properties that are not deprecated.
	Keys keytree.Tree
	// properties is keyed by document.Name.
	properties map[string]Property
	// parents has the names that have a property below them.
	parents map[string]bool
	// definedNames has the compact names that a jar's own configuration sets. It is nil if they are not all known.
	definedNames map[string]bool
}

type metadataFile struct {
	Properties []struct {
		Name        string `json:"name"`
		Type        Type   `json:"type"`
		Deprecated  bool   `json:"deprecated"`
		Deprecation *struct {
			Level       string `json:"level"`
			Replacement string `json:"replacement"`
		} `json:"deprecation"`
	} `json:"properties"`
	Groups []struct{} `json:"groups"`
	Hints  []struct{} `json:"hints"`
}

func newMetadata() *Metadata {
	return &Metadata{properties: map[string]Property{}, parents: map[string]bool{}}
}

// ParseMetadata parses the UTF-8 text of a spring-configuration-metadata.json.
func ParseMetadata(text []byte) (*Metadata, error) {
	metadata := newMetadata()
	return metadata, metadata.addFile(text)
}

func (m *Metadata) addFile(text []byte) error {
	var file metadataFile
	if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &file); err != nil {
		return fmt.Errorf("invalid configuration metadata: %w", err)
	}
	if file.Properties == nil && file.Groups == nil && file.Hints == nil {
		return errors.New("invalid configuration metadata: it has no properties, groups or hints")
	}
	for _, entry := range file.Properties {
		property := Property{Type: entry.Type, IsDeprecated: entry.Deprecated}
		if deprecation := entry.Deprecation; deprecation != nil {
			property.IsDeprecated = true
			property.IsRemoved = strings.EqualFold(deprecation.Level, "error")
			property.Replacement = deprecation.Replacement
		}
		m.addProperty(entry.Name, property)
	}
	return nil
}

func (m *Metadata) addProperty(key string, property Property) {
	name := document.ParseName(key)
	if len(name) == 0 {
		return
	}
	if earlier, isRepeated := m.properties[name.String()]; isRepeated {
		property = mergeProperties(earlier, property)
	}
	m.properties[name.String()] = property
	for length := range name {
		m.parents[name[:length].String()] = true
	}
	if property.IsDeprecated {
		return
	}
	if added := m.Keys.Add(key); property.Type.isMap() {
		added.Add(document.Wildcard)
	}
}

// mergeProperties combines two libraries' entries for one name. A key is bound if either binds it.
func mergeProperties(a, b Property) Property {
	switch {
	case a.IsRemoved != b.IsRemoved && a.IsRemoved:
		return b
	case a.IsRemoved != b.IsRemoved:
		return a
	case a.Type == "":
		a.Type = b.Type
	}
	a.IsDeprecated = a.IsDeprecated || b.IsDeprecated
	if a.Replacement == "" {
		a.Replacement = b.Replacement
	}
	return a
}

// CountProperties returns the number of distinct names.
func (m *Metadata) CountProperties() int { return len(m.properties) }

// FindProperty returns the property with the name. m may be nil.
func (m *Metadata) FindProperty(name document.Name) (Property, bool) {
	if m == nil {
		return Property{}, false
	}
	property, isFound := m.properties[name.String()]
	return property, isFound
}

// HasPropertiesBelow reports whether the name is a prefix of a property's name.
func (m *Metadata) HasPropertiesBelow(name document.Name) bool { return m.parents[name.String()] }

// DescribesType reports whether the metadata has the type of the name, or of a map that contains it. m may be nil.
func (m *Metadata) DescribesType(name document.Name) bool {
	if property, _ := m.FindProperty(name); property.Type != "" {
		return true
	}
	for length := range name {
		property, _ := m.FindProperty(name[:length])
		_, valueType := property.Type.splitGeneric()
		if _, isScalar := valueType.findScalarType(); isScalar && property.Type.isMap() {
			return true
		}
	}
	return false
}

// IsUndefined reports whether a jar shows that its own configuration does not set the placeholder's name.
func (m *Metadata) IsUndefined(placeholder string) bool {
	isVariable := placeholder == strings.ToUpper(placeholder) // the pod can set it
	prefix, _, _ := strings.Cut(placeholder, ".")
	switch prefix {
	case "random", "java", "user", "os", "file", "line", "path", "local": // provided by Spring or the JVM
		return false
	default:
		return m.definedNames != nil && !isVariable && !m.definedNames[document.ParseName(placeholder).Compact()]
	}
}
