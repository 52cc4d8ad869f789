package workloadstate

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
)

// getSecretNamePaths returns the field index path of every Secret name in a PodSpec.
//
//nolint:gochecknoglobals // a constant derived from the API types
var getSecretNamePaths = sync.OnceValue(func() [][]int {
	return findSecretNamePaths(reflect.TypeFor[corev1.PodSpec](), nil, false)
})

func convertTemplate(template *corev1.PodTemplateSpec) Template {
	result := Template{Annotations: template.Annotations}
	for _, containers := range [][]corev1.Container{template.Spec.InitContainers, template.Spec.Containers} {
		for i := range containers {
			result.Images = append(result.Images, containers[i].Image)
			for _, variable := range containers[i].Env {
				if from := variable.ValueFrom; from != nil && from.SecretKeyRef != nil {
					result.Variables = append(
						result.Variables,
						Variable{Container: containers[i].Name, Name: variable.Name, Secret: from.SecretKeyRef.Name},
					)
				}
			}
		}
	}
	slices.Sort(result.Images)
	result.Images = slices.Compact(result.Images)
	for _, path := range getSecretNamePaths() {
		result.Secrets = appendStringsAt(result.Secrets, reflect.ValueOf(&template.Spec), path)
	}
	return result
}

// findSecretNamePaths walks an API type, so that it also finds the references that a later Kubernetes release adds.
// A Secret name is a field SecretName, or a field Name below a field whose name contains "Secret".
func findSecretNamePaths(fieldType reflect.Type, path []int, isBelowSecretField bool) [][]int {
	for fieldType.Kind() == reflect.Pointer || fieldType.Kind() == reflect.Slice {
		fieldType = fieldType.Elem()
	}
	if fieldType.Kind() != reflect.Struct || fieldType.PkgPath() != reflect.TypeFor[corev1.PodSpec]().PkgPath() {
		return nil
	}
	var paths [][]int
	for field := range fieldType.Fields() {
		fieldPath := slices.Concat(path, field.Index)
		if field.Name == "SecretName" || field.Name == "Name" && isBelowSecretField {
			paths = append(paths, fieldPath)
		}
		isSecretField := isBelowSecretField || strings.Contains(field.Name, "Secret")
		paths = append(paths, findSecretNamePaths(field.Type, fieldPath, isSecretField)...)
	}
	return paths
}

// appendStringsAt appends the non-empty strings at the field index path, following pointers and every slice element.
func appendStringsAt(found []string, value reflect.Value, path []int) []string {
	value = reflect.Indirect(value)
	switch {
	case value.Kind() == reflect.Slice:
		for i := range value.Len() {
			found = appendStringsAt(found, value.Index(i), path)
		}
	case value.Kind() == reflect.Struct:
		found = appendStringsAt(found, value.Field(path[0]), path[1:])
	case value.Kind() == reflect.String && value.Len() > 0:
		found = append(found, value.String())
	}
	return found
}
