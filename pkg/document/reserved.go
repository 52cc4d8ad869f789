package document

import (
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// reservedVariables are read by the system, a runtime or common libraries, and often set by the image.
const reservedVariables = `ALL_PROXY BASH_ENV CLASSPATH GLIBC_TUNABLES GODEBUG HOME HOSTNAME HTTPS_PROXY HTTP_PROXY IFS
	JAVA_HOME JAVA_OPTS JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS KUBERNETES_SERVICE_HOST KUBERNETES_SERVICE_PORT LANG LC_ALL
	NODE_OPTIONS NODE_PATH NO_PROXY PATH PERL5LIB PERL5OPT PWD PYTHONHOME PYTHONPATH RUBYLIB RUBYOPT SHELL SSL_CERT_DIR
	SSL_CERT_FILE TMPDIR USER _JAVA_OPTIONS`

// ReservedVariable is a key that gives a reserved variable, and is not spelled like it.
type ReservedVariable struct {
	Name, Path string
	Position   Position
}

// ListReservedVariables returns those of the app. The stack's documents must have parsed.
func (s Stack) ListReservedVariables(app string) []ReservedVariable {
	if s.Formats.GetAppFormat(app).Format != naming.FormatEnv {
		return nil
	}
	tree := s.mergeTiers(app)
	if len(tree.members) == 0 {
		return nil
	}
	var variables []ReservedVariable
	reservedNames := strings.Fields(reservedVariables)
	tree.visitLeaves(nil, func(keyPath path, leaf *node) {
		name := formatVariableName(keyPath)
		isReserved := strings.HasPrefix(name, "LD_") || slices.Contains(reservedNames, name)
		if isReserved && leaf.kind != kindNull && strings.Join(keyPath, "_") != name {
			position := Position{leaf.layer.document, leaf.offset}
			variables = append(variables, ReservedVariable{Name: name, Path: keyPath.String(), Position: position})
		}
	})
	return variables
}

// HasVariable reports whether the value is in naming.FormatEnv, and has the variable.
func (v Value) HasVariable(name string) bool {
	_, exists := listVariables(v.Payload)[name]
	return exists
}
