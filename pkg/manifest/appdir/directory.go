package appdir

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ChartFile identifies a directory as a Helm chart.
const ChartFile = "Chart.yaml"

// Kind is the tool that builds a directory.
type Kind int

// The kinds of directory that Argo CD distinguishes.
const (
	KindPlain Kind = iota
	KindKustomize
	KindHelm
)

// DetectKind returns the kind of dir. As in Argo CD, a kustomization takes precedence over a chart.
func DetectKind(dir string) Kind {
	switch {
	case findKustomizationFile(dir) != "":
		return KindKustomize
	case isFile(filepath.Join(dir, ChartFile)):
		return KindHelm
	}
	return KindPlain
}

// ListEntries returns the subdirectories of a plain directory and the files that Argo CD reads, sorted by name.
// Like Argo CD, it skips symlinks to directories and dangling symlinks.
func ListEntries(dir string) (files, subdirectories []string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, nil, err
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch {
		case entry.Name() == gitDirectory:
		case entry.IsDir():
			subdirectories = append(subdirectories, path)
		case !HasManifestExtension(path):
		case entry.Type().IsRegular() || isFile(path):
			files = append(files, path)
		}
	}
	return files, subdirectories, nil
}

// IsJsonnet reports whether Argo CD would evaluate the file as Jsonnet.
func IsJsonnet(path string) bool { return filepath.Ext(path) == ".jsonnet" }

// ReadFile returns at most limit+1 bytes of a file in the repository, so that the caller can detect an oversized one.
func (r *Repo) ReadFile(path string, limit int) ([]byte, error) {
	resolved, err := r.Resolve(path)
	if err != nil {
		return nil, err
	}
	return readRegularFile(resolved, limit)
}

func readRegularFile(path string, limit int) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // opening a named pipe would otherwise block
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // read-only file
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "read", Path: path, Err: cmp.Or(err, errors.New("not a regular file"))}
	}
	data := make([]byte, min(info.Size(), int64(limit)+1))
	if _, err := io.ReadFull(file, data); err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	return data, nil
}

// NewTextReader removes a byte order mark, and decodes UTF-16 to UTF-8.
func NewTextReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(encoding.Nop.NewDecoder()))
}

// IsSkipped reports whether text has the marker that excludes a file from a plain directory in Argo CD.
func IsSkipped(text []byte) bool { return bytes.Contains(text, []byte("+argocd:skip-file-rendering")) }

// LooksLikeManifest distinguishes an invalid manifest, which is an error, from an unrelated file.
func LooksLikeManifest(text []byte) bool {
	return bytes.Contains(text, []byte("apiVersion")) && bytes.Contains(text, []byte("kind")) &&
		bytes.Contains(text, []byte("metadata"))
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// HasManifestExtension reports whether Argo CD reads a file with this name in a plain directory.
func HasManifestExtension(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json", ".jsonnet"}, filepath.Ext(path))
}
