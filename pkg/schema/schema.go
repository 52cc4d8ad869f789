// Package schema validates an app's value against a JSON Schema. It is pure.
//
// It is the only user of the library's errors, whose messages quote the value. A Violation has none of their text.
package schema

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/keytree"
	"github.com/tiersecret/kubectl-tiersecret/pkg/tenantname"
)

// PerAppKeyword is the top-level keyword that has further schemas under comma-separated lists of apps.
const PerAppKeyword = "x-perApp"

// Schema is a compiled schema file. It is safe for concurrent use.
type Schema struct {
	root   *jsonschema.Schema
	perApp map[string][]*jsonschema.Schema
	files  *loader

	// mutex guards tenant, which the library reads while it validates, and the shapes, which grow on use.
	mutex  sync.Mutex
	tenant *tenantBinding
	// views is keyed by the locations of their roots.
	views map[string]*View
}

// Compile reads the schema at path, and the files that it refers to. Its errors name the file that has the cause.
func Compile(path string, read ReadFunc) (*Schema, error) {
	s := &Schema{
		perApp: map[string][]*jsonschema.Schema{},
		files:  newLoader(read),
		tenant: &tenantBinding{},
		views:  map[string]*View{},
	}
	rootURL, content, err := s.files.loadRoot(path)
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.UseLoader(s.files)
	compiler.UseRegexpEngine(s.tenant.compilePattern)
	compiler.AssertFormat()
	registerFormats(compiler)
	if err := s.compileRoots(compiler, rootURL, content); err != nil {
		return nil, s.files.describeError(path, err)
	}
	roots := slices.Concat(append(slices.Collect(maps.Values(s.perApp)), []*jsonschema.Schema{s.root})...)
	subschemas := listReachable(roots)
	if err := validateReferences(subschemas); err != nil {
		return nil, s.files.describeError(path, err)
	}
	s.tenant.collectConstants(subschemas)
	return s, nil
}

func (s *Schema) compileRoots(compiler *jsonschema.Compiler, rootURL string, content any) (err error) {
	if err = compiler.AddResource(rootURL, content); err != nil {
		return err
	}
	if s.root, err = compiler.Compile(rootURL); err != nil {
		return err
	}
	keywords, _ := content.(map[string]any)
	blocks, isObject := keywords[PerAppKeyword].(map[string]any)
	if !isObject && keywords[PerAppKeyword] != nil {
		return fmt.Errorf("%s is not an object", PerAppKeyword)
	}
	for _, appList := range slices.Sorted(maps.Keys(blocks)) {
		token := strings.NewReplacer("~", "~0", "/", "~1").Replace(appList)
		block, err := compiler.Compile(rootURL + "#/" + PerAppKeyword + "/" + url.PathEscape(token))
		if err != nil {
			return err
		}
		for app := range strings.SplitSeq(appList, ",") {
			app = strings.TrimSpace(app)
			s.perApp[app] = append(s.perApp[app], block)
		}
	}
	return nil
}

// View is the part of a Schema that applies to an app. Apps with the same part have the same View.
type View struct {
	// Keys has the keys that the schema names.
	Keys   *keytree.Tree
	schema *Schema
	roots  []*jsonschema.Schema
	shape  *shape
}

// GetView returns the schema of the app.
func (s *Schema) GetView(app string) *View {
	roots := append([]*jsonschema.Schema{s.root}, s.perApp[app]...)
	var locations []string
	for _, root := range roots {
		locations = append(locations, root.Location)
	}
	key := strings.Join(locations, " ")
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.views[key] == nil {
		rootShape := newShape(roots, nil)
		s.views[key] = &View{Keys: rootShape.collectKeys(), schema: s, roots: roots, shape: rootShape}
	}
	return s.views[key]
}

// Result is the outcome of a validation.
type Result struct {
	Violations []Violation
	// HasType is true for each part of the value whose type the schema states.
	HasType map[*document.Binding]bool
}

// Validate checks the tenant's value.
func (v *View) Validate(value *document.Binding, tenant tenantname.Matcher) Result {
	v.schema.mutex.Lock()
	defer v.schema.mutex.Unlock()
	v.schema.tenant.bind(tenant)
	builder := instanceBuilder{format: value.AppFormat(), hasType: map[*document.Binding]bool{}}
	root := builder.build(value, v.shape)
	translator := errorTranslator{root: root, files: v.schema.files}
	result := Result{HasType: builder.hasType}
	for _, schema := range v.roots {
		result.Violations = append(result.Violations, translator.translate(schema.Validate(root.value))...)
	}
	slices.SortFunc(result.Violations, compareViolations)
	return result
}
