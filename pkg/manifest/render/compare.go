package render

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

// ErrNotInjected is wrapped by the error for a build that lacks part of the injection.
var ErrNotInjected = errors.New("lacks the desired injection")

// Difference is a field that differs between two builds.
type Difference struct {
	// DocumentIndex is the object's index in the build, or -1 if the numbers of objects differ.
	DocumentIndex int
	Object, Path  string
}

// CheckInjected returns an error that wraps ErrNotInjected if the manifests would need an edit to satisfy request.
func CheckInjected(manifests Manifests, request workload.Request) error {
	changes, err := workload.Plan(manifests.inventory, request)
	if err != nil {
		return err
	}
	for _, change := range changes[0] {
		if len(change.Edits) > 0 {
			return fmt.Errorf("%s %w", change.Workload, ErrNotInjected)
		}
	}
	return nil
}

// Equal reports whether two builds have the same text.
func (m Manifests) Equal(other Manifests) bool {
	return slices.EqualFunc(
		m.documents,
		other.documents,
		func(a, b document) bool { return bytes.Equal(a.text, b.text) },
	)
}

// ListDifferences returns the fields in which two builds of one source differ, other than by the injection of requests.
func ListDifferences(before, after Manifests, requests []workload.Request) ([]Difference, error) {
	if len(before.documents) != len(after.documents) {
		return []Difference{{DocumentIndex: -1, Object: "the build", Path: "its number of objects"}}, nil
	}
	requestsByFile := map[*yamledit.File][]workload.Request{}
	for _, request := range requests {
		// The workloads that gain an injection are identified after the edit, and those that lose one before it.
		inventory := after.inventory
		if !request.HasConfig() {
			inventory = before.inventory
		}
		changes, err := workload.Plan(inventory, request)
		if err != nil {
			return nil, err
		}
		for file := range workload.GroupEditsByFile(changes[0]) {
			requestsByFile[file] = append(requestsByFile[file], request)
		}
	}
	var differences []Difference
	for i, old := range before.documents {
		current := after.documents[i]
		if bytes.Equal(old.text, current.text) {
			continue
		}
		oldRoot, oldErr := old.getRoot()
		currentRoot, currentErr := current.getRoot()
		if err := errors.Join(oldErr, currentErr); err != nil {
			return nil, err
		}
		object := fmt.Sprintf("%s %q", currentRoot.Get("kind").Text(), currentRoot.GetPath("metadata", "name").Text())
		fileRequests := slices.Concat(requestsByFile[old.parsed], requestsByFile[current.parsed])
		for _, path := range workload.ListDifferences(oldRoot, currentRoot, fileRequests) {
			differences = append(differences, Difference{DocumentIndex: i, Object: object, Path: path})
		}
	}
	return differences, nil
}

func (d document) getRoot() (root *yamledit.Node, err error) {
	file := d.parsed
	if file == nil {
		file, err = yamledit.ParsePart(d.origin, d.text)
		if err != nil {
			return nil, err
		}
	}
	return file.Documents()[0], nil
}
