package spring

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
)

// MaxExpandedBytes limits the total size of the entries that are decompressed from one jar, with its libraries.
const MaxExpandedBytes = 256 << 20

// maxLibraryCount limits the jars inside a jar.
const maxLibraryCount = 2000

var (
	metadataPathPattern = regexp.MustCompile(
		`^((BOOT|WEB)-INF/classes/)?META-INF/(additional-)?spring-configuration-metadata\.json$`,
	)
	libraryPathPattern = regexp.MustCompile(`^(BOOT|WEB)-INF/lib/[^/]+\.jar$`)
	configPathPattern  = regexp.MustCompile(
		`^((BOOT|WEB)-INF/classes/)?(config/)?(application|bootstrap)[^/]*\.(properties|ya?ml)$`,
	)
)

type jarReader struct {
	metadata      *Metadata
	fileCount     int
	expandedBytes uint64
}

// ReadJar returns the metadata of a jar and of the libraries in it. It reads only their directories and those entries.
func ReadJar(file io.ReaderAt, size int64) (*Metadata, error) {
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return nil, err
	}
	r := &jarReader{metadata: newMetadata()}
	r.metadata.definedNames = map[string]bool{}
	libraries, err := listLibraries(archive)
	if err != nil {
		return nil, err
	}
	if err := r.readEntries(archive); err != nil {
		return nil, err
	}
	for _, library := range libraries {
		if err := r.readLibrary(file, library); err != nil {
			return nil, fmt.Errorf("%s: %w", library.Name, err)
		}
	}
	if r.fileCount == 0 {
		return nil, errors.New("it has no META-INF/spring-configuration-metadata.json, nor has any of its libraries")
	}
	return r.metadata, nil
}

// listLibraries applies the limits to the declared sizes, before anything is decompressed.
func listLibraries(archive *zip.Reader) ([]*zip.File, error) {
	var libraries []*zip.File
	var declared jarReader
	for _, entry := range archive.File {
		if !libraryPathPattern.MatchString(entry.Name) {
			continue
		}
		libraries = append(libraries, entry)
		if entry.Method == zip.Store {
			continue
		}
		if err := declared.reserveBytes(entry); err != nil {
			return nil, err
		}
	}
	if len(libraries) > maxLibraryCount {
		return nil, fmt.Errorf("it has more than %d libraries", maxLibraryCount)
	}
	return libraries, nil
}

func (r *jarReader) readLibrary(file io.ReaderAt, entry *zip.File) error {
	content, err := r.openLibrary(file, entry)
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(content, content.Size())
	if err != nil {
		return err
	}
	return r.readEntries(archive)
}

// openLibrary reads a stored library in place. Spring Boot's build plugins do not compress them.
func (r *jarReader) openLibrary(file io.ReaderAt, entry *zip.File) (*io.SectionReader, error) {
	if entry.Method == zip.Store {
		offset, err := entry.DataOffset()
		return io.NewSectionReader(file, offset, int64(entry.CompressedSize64)), err
	}
	content, err := r.expandEntry(entry, MaxExpandedBytes)
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), err
}

func (r *jarReader) readEntries(archive *zip.Reader) error {
	for _, entry := range archive.File {
		if err := r.readEntry(entry); err != nil {
			return fmt.Errorf("%s: %w", entry.Name, err)
		}
	}
	return nil
}

func (r *jarReader) readEntry(entry *zip.File) error {
	if strings.HasSuffix(entry.Name, ".class") { // nearly all entries, for which the patterns are too slow
		return nil
	}
	isMetadata := metadataPathPattern.MatchString(entry.Name)
	if !isMetadata && !configPathPattern.MatchString(entry.Name) {
		return nil
	}
	text, err := r.expandEntry(entry, MaxMetadataBytes)
	switch {
	case err != nil:
		return err
	case isMetadata:
		r.fileCount++
		return r.metadata.addFile(text)
	default:
		r.metadata.addDefinitions(entry.Name, text)
		return nil
	}
}

// expandEntry relies on archive/zip, which rejects an entry that is longer than it declares.
func (r *jarReader) expandEntry(entry *zip.File, maxBytes uint64) ([]byte, error) {
	if entry.UncompressedSize64 > maxBytes {
		return nil, fmt.Errorf("it expands to more than %d MiB", maxBytes>>20)
	}
	if err := r.reserveBytes(entry); err != nil {
		return nil, err
	}
	content, err := entry.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}

func (r *jarReader) reserveBytes(entry *zip.File) error {
	if entry.UncompressedSize64 > MaxExpandedBytes-r.expandedBytes {
		return fmt.Errorf("the jar expands to more than %d MiB", MaxExpandedBytes>>20)
	}
	r.expandedBytes += entry.UncompressedSize64
	return nil
}
