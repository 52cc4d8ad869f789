package schema

import (
	"regexp"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/tiersecret/kubectl-tiersecret/pkg/tenantname"
)

// TenantVariable stands for the tenant's name in pattern, const and enum.
const TenantVariable = "{tenant}"

// tenantBinding substitutes one tenant at a time into a compiled schema, so that a fleet shares one compilation.
type tenantBinding struct {
	tenant    tenantname.Matcher
	constants []constant
}

// constant is a string of const or enum that has TenantVariable.
type constant struct {
	destination *any
	template    string
}

func (b *tenantBinding) collectConstants(subschemas schemas) {
	add := func(destination *any) {
		if text, _ := (*destination).(string); strings.Contains(text, TenantVariable) {
			b.constants = append(b.constants, constant{destination, text})
		}
	}
	for _, s := range subschemas {
		if s.Const != nil {
			add(s.Const)
		}
		if s.Enum != nil {
			for index := range s.Enum.Values {
				add(&s.Enum.Values[index])
			}
		}
	}
}

func (b *tenantBinding) bind(tenant tenantname.Matcher) {
	b.tenant = tenant
	for _, c := range b.constants {
		*c.destination = strings.ReplaceAll(c.template, TenantVariable, tenant.Name)
	}
}

// compilePattern implements jsonschema.RegexpEngine.
func (b *tenantBinding) compilePattern(pattern string) (jsonschema.Regexp, error) {
	if !strings.Contains(pattern, TenantVariable) {
		return regexp.Compile(pattern)
	}
	template := &tenantPattern{template: pattern, binding: b}
	_, err := template.compileFor(tenantname.Matcher{Name: "tenant"})
	return template, err
}

// tenantPattern implements jsonschema.Regexp for a pattern that has TenantVariable.
type tenantPattern struct {
	template string
	binding  *tenantBinding
	// compiled is the pattern for compiledTenant.
	compiled       *regexp.Regexp
	compiledTenant string
}

func (p *tenantPattern) String() string { return p.template }

func (p *tenantPattern) MatchString(text string) bool {
	tenant := p.binding.tenant
	if p.compiledTenant != tenant.Name {
		p.compiled, _ = p.compileFor(tenant)
		p.compiledTenant = tenant.Name
	}
	return p.compiled != nil && p.compiled.MatchString(tenant.MaskLongerNames(text))
}

func (p *tenantPattern) compileFor(tenant tenantname.Matcher) (*regexp.Regexp, error) {
	return regexp.Compile(strings.ReplaceAll(p.template, TenantVariable, tenant.FormatPattern()))
}
