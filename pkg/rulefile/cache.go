// Package rulefile reads schemas and Spring metadata from disk.
package rulefile

import (
	"os"
	"sync"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/schema"
	"github.com/tiersecret/kubectl-tiersecret/pkg/spring"
)

// Cache loads each file once, and again only after it has changed, as it can while the loop runs.
// The zero value is ready to use, and is safe for concurrent use.
type Cache struct {
	schemas  fileCache[*schema.Schema]
	metadata fileCache[*spring.Metadata]
}

// Load returns what files names, or nil for an empty path. configPath locates the repository.
func (c *Cache) Load(files config.RuleFiles, configPath string) (*schema.Schema, *spring.Metadata, error) {
	compiled, err := c.schemas.get(files.Schema, func(read *fileSet) (*schema.Schema, error) {
		return loadSchema(files.Schema, configPath, read)
	})
	if err != nil {
		return nil, nil, err
	}
	metadata, err := c.metadata.get(files.SpringMetadata, func(read *fileSet) (*spring.Metadata, error) {
		return loadMetadata(files.SpringMetadata, read)
	})
	return compiled, metadata, err
}

type fileCache[T any] struct {
	mutex   sync.Mutex
	entries map[string]*cacheEntry[T]
}

type cacheEntry[T any] struct {
	mutex sync.Mutex
	// files is nil until the entry is loaded.
	files  *fileSet
	result T
	err    error
}

func (c *fileCache[T]) get(path string, load func(*fileSet) (T, error)) (result T, err error) {
	if path == "" {
		return result, nil
	}
	entry := c.getEntry(path)
	entry.mutex.Lock()
	defer entry.mutex.Unlock()
	if entry.files == nil || entry.files.hasChanged() {
		files := &fileSet{versions: map[string]fileVersion{}}
		entry.result, entry.err = load(files)
		entry.files = files
	}
	return entry.result, entry.err
}

func (c *fileCache[T]) getEntry(path string) *cacheEntry[T] {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.entries == nil {
		c.entries = map[string]*cacheEntry[T]{}
	}
	if c.entries[path] == nil {
		c.entries[path] = &cacheEntry[T]{}
	}
	return c.entries[path]
}

// fileSet records the files that one result was made from.
type fileSet struct{ versions map[string]fileVersion }

// fileVersion is zero for a file that does not exist.
type fileVersion struct {
	size, modifiedAt int64
	mode             os.FileMode
}

func readVersion(path string) fileVersion {
	info, err := os.Stat(path)
	if err != nil {
		return fileVersion{}
	}
	return fileVersion{info.Size(), info.ModTime().UnixNano(), info.Mode()}
}

func (s *fileSet) hasChanged() bool {
	for path, version := range s.versions {
		if readVersion(path) != version {
			return true
		}
	}
	return false
}
