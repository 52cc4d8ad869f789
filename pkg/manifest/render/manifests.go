package render

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/suggestion"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

// The limits of yamledit also apply to each document.
const (
	// MaxSize is the maximum size of one app's manifests, as in Argo CD.
	MaxSize = 10 << 20
	// MaxDocuments is the maximum number of documents in one file or stream.
	MaxDocuments = 5000
)

// Manifests are the objects of a build, with their source positions.
type Manifests struct {
	documents []document
	inventory workload.Inventory
}

type document struct {
	part
	inventory workload.Inventory
	// parsed is retained only for a document that contains workloads.
	parsed *yamledit.File
}

func (m *Manifests) add(documents []document) {
	for _, document := range documents {
		m.documents = append(m.documents, document)
		m.inventory.Merge(document.inventory)
	}
}

// Inventory returns the workloads of the manifests.
func (m Manifests) Inventory() workload.Inventory { return m.inventory }

// ContainsOutsideWorkloads reports whether text occurs in an object that has no pod template.
func (m Manifests) ContainsOutsideWorkloads(text string) bool {
	return slices.ContainsFunc(m.documents, func(d document) bool {
		return d.parsed == nil && bytes.Contains(d.text, []byte(text))
	})
}

// Read parses a stream of YAML or JSON documents, or a JSON array of objects. name identifies the stream in errors.
func Read(r io.Reader, name string) (Manifests, error) {
	text, err := readText(r, name, MaxSize)
	if err != nil {
		return Manifests{}, err
	}
	documents, err := parseDocuments(
		yamledit.Origin{Name: name, Line: 1}, convertArrayToList(text), &yamledit.MemoryBudget{},
	)
	if err == nil && len(documents) == 0 {
		// In a pipeline, empty input usually means that the previous command failed.
		err = usererror.New("%s contains no manifests", name).Hint("check the command that produces them")
	}
	var manifests Manifests
	manifests.add(documents)
	return manifests, err
}

// Inject returns the manifests with the injection of each request, as a YAML stream in which
// every document starts with "---". A document without edits is copied unchanged.
func Inject(manifests Manifests, requests ...workload.Request) ([]byte, error) {
	changes, err := workload.Plan(manifests.inventory, requests...)
	if err != nil {
		return nil, checkHint(manifests.inventory, requests, err)
	}
	edits := workload.GroupEditsByFile(slices.Concat(changes...))
	var stream []byte
	for _, document := range manifests.documents {
		text := document.text
		if documentEdits := edits[document.parsed]; len(documentEdits) > 0 {
			text, err = document.parsed.Rewrite(documentEdits)
			if err != nil {
				return nil, err
			}
		}
		stream = append(append(stream, separator+"\n"...), text...)
	}
	return stream, nil
}

// checkHint tries the settings that err's hint gives, for the first of requests that fails by itself.
func checkHint(inventory workload.Inventory, requests []workload.Request, err error) error {
	for _, request := range requests {
		if _, ownErr := workload.Plan(inventory, request); ownErr != nil {
			return suggestion.Check(ownErr, func(settings suggestion.Settings) error {
				request.Selector = request.Selector.WithSettings(settings)
				_, err := workload.Plan(inventory, request)
				return err
			})
		}
	}
	return err
}

// readText returns UTF-8, in which U+FFFD replaces invalid bytes, as in kubectl and Argo CD.
func readText(r io.Reader, name string, limit int) ([]byte, error) {
	limited := &io.LimitedReader{R: r, N: int64(limit) + 1}
	text, err := io.ReadAll(appdir.NewTextReader(limited))
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	if limited.N == 0 {
		return nil, newSizeError(name)
	}
	return bytes.ToValidUTF8(text, []byte("\ufffd")), nil
}

func newSizeError(name string) error {
	return usererror.New("%s: the app has more than %d MiB of manifests", name, MaxSize>>20).
		Hint("move some of them into another app")
}
