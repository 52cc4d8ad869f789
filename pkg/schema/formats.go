package schema

import (
	"errors"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/tiersecret/kubectl-tiersecret/pkg/spring"
)

// The values of the keyword format for Spring's types.
const (
	FormatDuration = "spring-duration"
	FormatDataSize = "spring-data-size"
)

func registerFormats(compiler *jsonschema.Compiler) {
	formats := map[string]func(string) bool{FormatDuration: spring.IsDuration, FormatDataSize: spring.IsDataSize}
	for name, isValid := range formats {
		compiler.RegisterFormat(&jsonschema.Format{Name: name, Validate: func(value any) error {
			if text, isText := value.(string); isText && !isValid(text) {
				return errors.New("not a " + name)
			}
			return nil
		}})
	}
}
