package check

import (
	"fmt"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
)

// findReservedVariables returns the keys that would replace a variable such as PATH by accident.
// A variable that the delivered value already has is only a warning.
func (t Tenant) findReservedVariables(change Change) []problem {
	var problems []problem
	for _, variable := range t.Stack.ListReservedVariables(change.Apps[0]) {
		if change.Next != nil && !change.Next.HasVariable(variable.Name) { // the key is held
			continue
		}
		severity := document.Error
		if change.Current.HasVariable(variable.Name) {
			severity = document.Warning
		}
		problems = append(problems, problem{
			severity: severity,
			code:     CodeVariableReserved,
			position: variable.Position,
			path:     variable.Path,
			message:  fmt.Sprintf("%s would replace the container's variable %s", variable.Path, variable.Name),
			hint: fmt.Sprintf(
				"rename it, or set it to null in the app's block; to set that variable, spell the key %q",
				variable.Name,
			),
		})
	}
	return problems
}
