package document

import (
	"fmt"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
)

// maxSecretBytes is the API server's limit for the data of a Secret.
const maxSecretBytes = 1 << 20

// File is a source that apps mount.
type File struct {
	Source string
	// Exists is false for a source that was not found, which is an error only if one of the tenant's apps mounts it.
	Exists  bool
	Content sensitive.Bytes
	// MountPaths lists the file's paths in each app that has it.
	MountPaths  map[string][]string
	Extractions Extractions
}

// addFiles returns base with the app's files.
func (s Stack) addFiles(app string, base payload.Payload, findings *collector) payload.Payload {
	files := map[string]sensitive.Bytes{}
	for _, file := range s.Files {
		for _, mountPath := range file.MountPaths[app] {
			if !file.Exists {
				findings.add(
					Error,
					"file-missing",
					newSourceNode(file.Source),
					nil,
					fmt.Sprintf("not found, and %s mounts it at %s", app, mountPath),
					"create it, or check its name in appOverrides, AWS_REGION and AWS_PROFILE",
				)
				continue
			}
			if content, isValid := file.extract(app, mountPath, findings); isValid {
				files[mountPath] = content
			}
		}
	}
	return attachFiles(base, files)
}

// checkSecretSize adds a finding, and returns false, for a payload that the API server would reject. The finding names
// the source of the largest part.
func (s Stack) checkSecretSize(app string, value payload.Payload, tree *node, findings *collector) (fits bool) {
	byteCount := value.CountBytes()
	if byteCount <= maxSecretBytes {
		return true
	}
	subject := &node{layer: tree.layer, offset: noOffset}
	largestByteCount := len(value.JSON.Reveal())
	for _, file := range s.Files {
		if size := len(file.Content.Reveal()); len(file.MountPaths[app]) > 0 && size > largestByteCount {
			subject, largestByteCount = newSourceNode(file.Source), size
		}
	}
	findings.add(
		Error,
		"secret-too-large",
		subject,
		nil,
		fmt.Sprintf(
			"the Secret of %q would have at least %d bytes, and the limit is %d", app, byteCount, maxSecretBytes,
		),
		"the limit covers the app's value and all of its files; keep large data in an image or a volume",
	)
	return false
}

// newSourceNode returns the subject of a finding about a source that is not a document.
func newSourceNode(source string) *node {
	return &node{layer: &layer{document: &Document{source: source}}, offset: noOffset}
}

// appendFileSettings appends a Setting for each of the app's files, whose Path is its mount path.
func (s Stack) appendFileSettings(app string, settings []Setting) []Setting {
	for _, file := range s.Files {
		for _, mountPath := range file.MountPaths[app] {
			settings = append(settings, Setting{Path: mountPath, SetBy: Origin{Source: file.Source, IsFile: true}})
		}
	}
	return settings
}
