package stamp

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/render"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

const inputDigestLength = 8

// errRemoteInputs means that a build reads something that is not a file of the repository.
var errRemoteInputs = errors.New("the build has remote or generated inputs")

type fileDigest [sha256.Size]byte

// computeInputDigest identifies all that the app's builds depend on once files are written, except for the hashes of
// values. It returns "" if that is unknown, so that the builds always run.
func (p *appPlan) computeInputDigest(files map[string]File) string {
	request, selector := p.request, p.request.Selector
	digest := sha256.New()
	fmt.Fprintf(digest, "%q\n", []string{request.Tenant, request.Namespace, request.App, p.app.GetReleaseName()})
	fmt.Fprintf(digest, "%q %q %q\n", request.Scheme, request.Projection.AppFormat, p.kustomizeFlags)
	fmt.Fprintf(digest, "%q %q\n", request.Projection.Variables, request.Projection.Files)
	fmt.Fprintf(digest, "%q %q %q\n", selector.Workload, selector.Container, selector.Kinds)
	inputs := map[string]bool{}
	for _, file := range p.edit.Files {
		inputs[file.Path] = true
	}
	for _, source := range p.builds {
		paths, err := p.listInputFiles(source)
		if err != nil {
			return ""
		}
		fmt.Fprintf(digest, "%q %q\n", source.Values.SecretNameKey, source.Values.AnnotationsKey)
		// The order of values files matters.
		for _, path := range append([]string{source.Path}, source.Values.Files...) {
			resolved, _ := p.repo.Resolve(path) // listInputFiles has resolved it
			fmt.Fprintf(digest, "%q\n", appdir.FormatRelative(p.repo.Root(), resolved))
		}
		for _, path := range paths {
			inputs[path] = true
		}
	}
	// The kustomization on disk does not list the patch that another app is about to add to it.
	for path, file := range files {
		if file.Before == nil && p.method == methodPatch && filepath.Dir(path) == filepath.Dir(p.patch.file.Path) {
			inputs[path] = true
		}
	}
	for _, path := range slices.Sorted(maps.Keys(inputs)) {
		content, err := p.getFileDigest(path, files)
		if err != nil {
			return ""
		}
		fmt.Fprintf(digest, "%q %x\n", appdir.FormatRelative(p.repo.Root(), path), content)
	}
	return fmt.Sprintf("%x", digest.Sum(nil)[:inputDigestLength])
}

// listInputFiles returns the resolved paths of the files that the build of source reads.
func (p *appPlan) listInputFiles(source appdir.Source) ([]string, error) {
	dir, err := p.repo.Resolve(source.Path)
	if err != nil {
		return nil, err
	}
	if source.Kind == appdir.KindHelm {
		chartFiles, err := p.chartFiles.Get(dir, func() ([]string, error) { return p.repo.ListChartFiles(dir) })
		valuesFiles, valuesErr := p.resolveAll(source.Values.Files)
		return append(valuesFiles, chartFiles...), errors.Join(err, valuesErr)
	}
	layers, err := p.repo.ListLayers(dir)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(layers, func(layer appdir.Layer) bool { return layer.IsIncomplete }) {
		return nil, errRemoteInputs
	}
	return p.resolveAll(p.repo.ListInputs(layers))
}

func (p *appPlan) resolveAll(paths []string) ([]string, error) {
	resolved := make([]string, len(paths))
	for index, path := range paths {
		var err error
		resolved[index], err = p.repo.Resolve(path)
		if err != nil {
			return nil, err
		}
	}
	return resolved, nil
}

func (p *appPlan) getFileDigest(path string, editedFiles map[string]File) (fileDigest, error) {
	if file, isEdited := editedFiles[path]; isEdited {
		return computeFileDigest(file.After), nil
	}
	return p.fileDigests.Get(path, func() (fileDigest, error) {
		data, err := p.repo.ReadFile(path, render.MaxSize)
		if len(data) > render.MaxSize {
			return fileDigest{}, fmt.Errorf("%s has more than %d bytes", path, render.MaxSize)
		}
		return computeFileDigest(data), err
	})
}

// computeFileDigest ignores records, the hashes of values, and whether lines end with CRLF. So an app's digest survives
// a change of value in another app that shares its build.
func computeFileDigest(data []byte) fileDigest {
	masked := make([]byte, 0, len(data))
	for line := range bytes.Lines(bytes.TrimPrefix(data, []byte(utf8BOM))) {
		if !bytes.HasPrefix(line, []byte(recordPrefix)) {
			masked = append(appendWithoutHashes(masked, bytes.TrimRight(line, "\r\n")), '\n')
		}
	}
	return sha256.Sum256(masked)
}

// appendWithoutHashes appends line, without each word that is a hash or the end of an immutable Secret's name.
// The digest of an image, which follows a colon, is kept.
func appendWithoutHashes(masked, line []byte) []byte {
	for start := 0; start < len(line); {
		end := start
		for end < len(line) && isHexDigit(line[end]) {
			end++
		}
		previous := byte(0)
		if start > 0 {
			previous = line[start-1]
		}
		isHash := end-start == 2*sha256.Size && previous != ':'
		isNameSuffix := previous == '-' && naming.IsShortHash(string(line[start:end]))
		if isHash || isNameSuffix {
			masked, start = append(masked, 0), end
		}
		end = min(end+1, len(line))
		masked, start = append(masked, line[start:end]...), end
	}
	return masked
}

func isHexDigit(char byte) bool { return '0' <= char && char <= '9' || 'a' <= char && char <= 'f' }
