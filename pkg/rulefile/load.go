package rulefile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tiersecret/kubectl-tiersecret/pkg/gitrepo"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/schema"
	"github.com/tiersecret/kubectl-tiersecret/pkg/spring"
)

// loadSchema confines references to the repository of the config or, if the schema is elsewhere, to its own.
func loadSchema(path, configPath string, files *fileSet) (*schema.Schema, error) {
	root := gitrepo.FindRoot(configPath)
	if !isInside(root, path) {
		root = gitrepo.FindRoot(gitrepo.ResolvePath(path))
	}
	return schema.Compile(path, func(name string) ([]byte, error) {
		if _, err := os.Lstat(name); err == nil && !isInside(root, name) {
			return nil, usererror.New("it is outside the repository").Hint("copy it into the repository")
		}
		return files.readText(name, schema.MaxFileBytes)
	})
}

func isInside(root, path string) bool {
	relative, err := filepath.Rel(root, gitrepo.ResolvePath(path))
	return err == nil && filepath.IsLocal(relative)
}

func loadMetadata(path string, files *fileSet) (*spring.Metadata, error) {
	metadata, err := readMetadata(path, files)
	if err != nil {
		return nil, usererror.New("springMetadata %s: %w", path, err).
			Hint(`build the file again, or correct its path; for an app without one, set springMetadata: "" in appOverrides`)
	}
	return metadata, nil
}

func readMetadata(path string, files *fileSet) (*spring.Metadata, error) {
	if strings.EqualFold(filepath.Ext(path), ".json") {
		text, err := files.readText(path, spring.MaxMetadataBytes)
		if err != nil {
			return nil, err
		}
		return spring.ParseMetadata(text)
	}
	file, size, err := files.open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return spring.ReadJar(file, size)
}

// open rejects all but a regular file, because a pipe or a device could block for ever. Its errors omit the path.
func (s *fileSet) open(path string) (file *os.File, size int64, err error) {
	version := readVersion(path)
	s.versions[path] = version
	if !version.mode.IsRegular() {
		return nil, 0, errors.New("it is not a regular file")
	}
	file, err = os.Open(path)
	if pathErr, hasPath := errors.AsType[*fs.PathError](err); hasPath {
		err = pathErr.Err
	}
	return file, version.size, err
}

func (s *fileSet) readText(path string, maxBytes int64) ([]byte, error) {
	file, size, err := s.open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if size > maxBytes {
		return nil, fmt.Errorf("it is larger than %d bytes", maxBytes)
	}
	return io.ReadAll(transform.NewReader(io.LimitReader(file, maxBytes), unicode.BOMOverride(transform.Nop)))
}
