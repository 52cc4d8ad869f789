package document_test

import (
	"bytes"
	"encoding/json/jsontext"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// binderModel is a reference model of how Spring Boot binds a List<String> from SPRING_APPLICATION_JSON. It follows
// SpringApplicationJsonEnvironmentPostProcessor, ConfigurationPropertyName, MapBinder and IndexedElementsBinder,
// and shares no code with the package. It maps flattened names to strings; an empty array is "".
type binderModel map[string]string

func newBinderModel(t *testing.T, value []byte) binderModel {
	t.Helper()
	model, decoder := binderModel{}, jsontext.NewDecoder(bytes.NewReader(value))
	readToken := func() jsontext.Token {
		token, err := decoder.ReadToken()
		if err != nil {
			t.Fatalf("%s: %v", value, err)
		}
		return token.Clone()
	}
	var flatten func(name string)
	flatten = func(name string) {
		switch token := readToken(); token.Kind() {
		case '{':
			for decoder.PeekKind() != '}' {
				flatten(strings.TrimPrefix(name+"."+readToken().String(), "."))
			}
			readToken()
		case '[':
			if decoder.PeekKind() == ']' {
				model[name] = ""
			}
			for i := 0; decoder.PeekKind() != ']'; i++ {
				flatten(fmt.Sprintf("%s[%d]", name, i))
			}
			readToken()
		default:
			model[name] = token.String() // a later equal name overwrites
		}
	}
	flatten("")
	return model
}

var modelElementPattern = regexp.MustCompile(`\[[^]]*]|[^.[]+`)

// isSameModelProperty compares names element by element: in uniform form, or as the key of a Map.
func isSameModelProperty(a, b string) bool {
	toUniform := func(element string) string {
		if strings.HasPrefix(element, "[") {
			return strings.Trim(element, "[]")
		}
		return strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(element))
	}
	x, y := modelElementPattern.FindAllString(a, -1), modelElementPattern.FindAllString(b, -1)
	for i := range min(len(x), len(y)) {
		if toUniform(x[i]) != toUniform(y[i]) && strings.Trim(x[i], "[]") != strings.Trim(y[i], "[]") {
			return false
		}
	}
	return len(x) == len(y)
}

// lookUp returns every value that a lookup of name can return. Which spelling is found depends on the app's code.
func (m binderModel) lookUp(name string) []string {
	var values []string
	for flatName, value := range m {
		if isSameModelProperty(flatName, name) {
			values = append(values, value)
		}
	}
	return values
}

// listPossibleBindings returns every list that name can bind to: a value of the name itself is split at commas
// and takes precedence; otherwise the items are read from index 0 to the first gap.
func (m binderModel) listPossibleBindings(name string) [][]string {
	var bindings [][]string
	for _, value := range m.lookUp(name) {
		bindings = append(bindings, strings.FieldsFunc(value, func(r rune) bool { return r == ',' }))
	}
	if len(bindings) > 0 {
		return bindings
	}
	bindings = [][]string{nil}
	for i := 0; ; i++ {
		var extended [][]string
		for _, item := range m.lookUp(fmt.Sprintf("%s[%d]", name, i)) {
			for _, prefix := range bindings {
				extended = append(extended, append(slices.Clip(prefix), item))
			}
		}
		if len(extended) == 0 {
			return bindings
		}
		bindings = extended
	}
}
