package workloadstate

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// FindSecretNames returns those of names that occur as a whole word in an object of any kind.
// It searches the annotations and every field but status, because a controller or a program can take a Secret's name
// from any of them, such as from an argument.
// An object that a Secret owns, such as a policy report, describes that Secret and does not use it.
func FindSecretNames(object runtime.Object, names map[string]bool) ([]string, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return nil, err
	}
	raw := unstructured.Unstructured{Object: fields}
	isSecret := func(owner metav1.OwnerReference) bool { return owner.Kind == "Secret" }
	if slices.ContainsFunc(raw.GetOwnerReferences(), isSecret) {
		return nil, nil
	}
	var found []string
	for key, annotation := range raw.GetAnnotations() {
		// These two repeat the object's own name or an earlier spec.
		if key != corev1.LastAppliedConfigAnnotation && key != "argocd.argoproj.io/tracking-id" {
			found = appendNames(found, annotation, names)
		}
	}
	for key, field := range fields {
		if key != "metadata" && key != "status" {
			found = appendNames(found, field, names)
		}
	}
	return found, nil
}

func appendNames(found []string, field any, names map[string]bool) []string {
	switch field := field.(type) {
	case map[string]any:
		for _, child := range field {
			found = appendNames(found, child, names)
		}
	case []any:
		for _, child := range field {
			found = appendNames(found, child, names)
		}
	case string:
		isSeparator := func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '-' && r != '.' }
		for word := range strings.FieldsFuncSeq(field, isSeparator) {
			word = strings.Trim(word, "-.")
			if names[word] {
				found = append(found, word)
			}
		}
	}
	return found
}
