package patchfile

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

const regenerateHint = "delete the file; stamp and sync generate it again"

// Content is what a patch file records.
type Content struct {
	// Digest is the result of ComputeDigest when the file was generated.
	Digest  string
	Targets []workload.Target
	// scalars are all that the file sets or records.
	scalars []scalar
	// jobPins is nil if the file records none. patchedJobs are the names of the Jobs that it edits.
	jobPins     naming.JobPins
	patchedJobs []string
}

type scalar struct{ key, text string }

// Decode reads a patch file of this release or an earlier one. It rejects a file that tiersecret did not generate.
// name identifies the file in errors.
func Decode(name string, data []byte) (Content, error) {
	if !bytes.Contains(data, []byte(headerLine)) {
		return Content{}, usererror.New("%s has the name of a generated patch, but lacks its header", name).
			Hint("rename or delete it")
	}
	file, err := yamledit.Parse(name, data)
	if err != nil {
		return Content{}, usererror.New("%w", err).Hint(regenerateHint)
	}
	var content Content
	for _, document := range file.Documents() {
		if annotations := document.GetPath("metadata", "annotations"); annotations.Exists() {
			content.Digest = annotations.Get(digestAnnotation).Text()
			content.Targets = parseTargets(annotations.Get(targetsAnnotation).Text())
			content.addScalars("", annotations)
		}
		if err := content.addJobs(document); err != nil {
			return Content{}, usererror.New("%s has a malformed %s", name, jobsAnnotation).
				Hint("restore the file from Git")
		}
		if err := content.addPatch(name, document.Get("patch").Text()); err != nil {
			return Content{}, usererror.New("%w", err).Hint(regenerateHint)
		}
	}
	return content, nil
}

// FindInjection returns the first hash, and the first Secret name that spec owns. Either may be empty.
func (c Content) FindInjection(spec naming.InjectionSpec) naming.Injection {
	var injection naming.Injection
	for _, scalar := range c.scalars {
		isAnnotation := func(scheme naming.Scheme) bool { return scheme.Annotation == scalar.key }
		switch {
		case scalar.key == hashAnnotation, slices.ContainsFunc(spec.ListSchemes(), isAnnotation):
			injection.Hash = cmp.Or(injection.Hash, scalar.text)
		case spec.Owns(scalar.text):
			injection.Secret = cmp.Or(injection.Secret, scalar.text)
		}
	}
	return injection
}

func (c *Content) addPatch(name, text string) error {
	if text == "" {
		return nil
	}
	patch, err := yamledit.ParsePart(yamledit.Origin{Name: name}, []byte(text))
	if err != nil {
		return err
	}
	for _, operations := range patch.Documents() {
		for _, operation := range operations.Items() {
			_, token, _ := strings.CutLast(operation.Get("path").Text(), "/")
			if !operation.Get("op").Is("test") {
				c.addScalars(strings.ReplaceAll(token, "~1", "/"), operation.Get("value"))
			}
		}
	}
	return nil
}

// addScalars adds value, whose key is given, or the scalars below it.
func (c *Content) addScalars(key string, value *yamledit.Node) {
	if text := value.Text(); text != "" {
		c.scalars = append(c.scalars, scalar{key, text})
	}
	for _, child := range value.Children() {
		c.addScalars(child.Key(), child)
	}
}
