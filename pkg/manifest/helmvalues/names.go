package helmvalues

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

var wordPattern = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)

// splitWords returns the lower-case words of a name in camel case or snake case.
func splitWords(name string) []string {
	words := wordPattern.FindAllString(name, -1)
	for index, word := range words {
		words[index] = strings.ToLower(word)
	}
	return words
}

func containsAny(words []string, expected ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(expected, word) })
}

func isEnvName(words []string) bool {
	return containsAny(words, "env", "envs", "envvars", "environment", "environments")
}

// isSecretNameForEnv reports whether a value with this name may be a Secret for envFrom, as extraEnvVarsSecret is.
func isSecretNameForEnv(name string) bool {
	words := splitWords(name)
	return isEnvName(words) && containsAny(words, "secret")
}

// listForms returns the forms that a value may have, judging by its name and its content, the more probable first.
func listForms(name string, value *yamledit.Node) []Form {
	words := splitWords(name)
	isEmpty := value.IsNull() || value.IsMapping() && len(value.Children()) == 0
	mayBeList := isEmpty || value.IsList()
	switch {
	case containsAny(words, "annotations") && (isEmpty || value.IsMapping()):
		return []Form{FormAnnotations}
	case containsAny(words, "mounts") && mayBeList:
		return []Form{FormMountList}
	case containsAny(words, "volumes") && mayBeList:
		return []Form{FormVolumeList}
	case !isEnvName(words):
		return nil
	case isSecretNameForEnv(name) && !value.IsList() && !value.IsMapping():
		return []Form{FormSecretName}
	case containsAny(words, "from", "froms") && !containsAny(words, "value") && mayBeList:
		return []Form{FormEnvFromList}
	case isEmpty:
		return []Form{FormEnvList, FormValueFromMap, FormSourceMap}
	default:
		return listFilledEnvForms(value)
	}
}

// listFilledEnvForms is listForms for a value whose type is known.
func listFilledEnvForms(value *yamledit.Node) []Form {
	switch {
	case value.IsList():
		return []Form{FormEnvList}
	case value.IsMapping():
		return []Form{FormValueFromMap, FormSourceMap}
	default:
		return nil
	}
}
