package patchfile

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// Decode reads a patch file. Injection.Secret is empty unless it is one of the names that spec owns.
// It rejects a file that tiersecret did not generate. name identifies the file in errors.
func Decode(name string, data []byte, spec naming.InjectionSpec) (Content, error) {
	if !bytes.Contains(data, []byte(headerLine)) {
		return Content{}, usererror.New("%s has the name of the generated patch of %s, but lacks its header", name, spec.App).
			Hint("rename or delete it")
	}
	file, err := yamledit.Parse(name, data)
	if err != nil {
		return Content{}, usererror.New("%w", err).Hint("delete the file; stamp and sync generate it again")
	}
	var content Content
	for _, document := range file.Documents() {
		if annotations := document.GetPath("metadata", "annotations"); annotations.Exists() {
			content.Digest = annotations.Get(digestAnnotation).Text()
			content.Targets = parseTargets(annotations.Get(targetsAnnotation).Text())
			content.readField("name", annotations.Get(secretAnnotation), spec)
			content.readField(spec.Scheme.Annotation, annotations.Get(hashAnnotation), spec)
		}
		if !document.Get("patch").Exists() {
			continue
		}
		patch, err := yamledit.ParsePart(yamledit.Origin{Name: name}, []byte(document.Get("patch").Text()))
		if err != nil {
			return Content{}, usererror.New("%w", err).Hint("delete the file; stamp and sync generate it again")
		}
		for _, operations := range patch.Documents() {
			for _, operation := range operations.Items() {
				if path := operation.Get("path").Text(); !operation.Get("op").Is("test") {
					content.readField(
						strings.ReplaceAll(path[strings.LastIndex(path, "/")+1:], "~1", "/"),
						operation.Get("value"),
						spec,
					)
				}
			}
		}
	}
	current := naming.JobPin{Secret: content.Injection.Secret, Projection: spec.Projection}
	if content.JobPins, err = readJobPins(file.Documents(), current); err != nil {
		return Content{}, usererror.New("%s has a malformed %s", name, jobsAnnotation).Hint("restore the file from Git")
	}
	return content, nil
}

// readField records the first Secret name and the first hash in value, whose key is given.
func (c *Content) readField(key string, value *yamledit.Node, spec naming.InjectionSpec) {
	switch {
	case slices.ContainsFunc(spec.ListSchemes(), func(scheme naming.Scheme) bool { return scheme.Annotation == key }):
		c.Injection.Hash = cmp.Or(c.Injection.Hash, value.Text())
	case spec.Owns(value.Text()):
		c.Injection.Secret = cmp.Or(c.Injection.Secret, value.Text())
	}
	for _, child := range value.Children() {
		c.readField(child.Key(), child, spec)
	}
}
