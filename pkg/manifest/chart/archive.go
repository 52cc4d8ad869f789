package chart

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

// maxArchiveSize is helm's limit for a decompressed chart.
const maxArchiveSize = 100 << 20

type archiveEntry struct {
	header *tar.Header
	data   []byte
}

func readEntries(archive []byte) ([]archiveEntry, error) {
	decompressed, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	reader := tar.NewReader(io.LimitReader(decompressed, maxArchiveSize))
	var entries []archiveEntry
	for {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return entries, nil
		} else if err != nil {
			return nil, err
		}
		data, err := io.ReadAll(io.LimitReader(reader, maxArchiveSize))
		if err != nil {
			return nil, err
		}
		entries = append(entries, archiveEntry{header, data})
	}
}

// parseArchive reads a packaged chart. origin identifies it in errors.
func parseArchive(origin string, archive []byte) (*Chart, error) {
	entries, err := readEntries(archive)
	if err != nil {
		return nil, usererror.New("%s is not a packaged chart of at most %d MiB: %w", origin, maxArchiveSize>>20, err).
			Hint("replace it, by running `helm dependency update` in the chart that contains it")
	}
	files := map[string][]byte{}
	for _, entry := range entries {
		if _, name, found := strings.Cut(entry.header.Name, "/"); found && entry.header.Typeflag == tar.TypeReg {
			files[name] = entry.data
		}
	}
	chart, err := newPackagedChart(origin, files)
	if err != nil {
		return nil, err
	}
	chart.archive = archive
	return chart, nil
}

// newPackagedChart returns the chart that has these files. helm packages a subchart as a directory.
func newPackagedChart(origin string, files map[string][]byte) (*Chart, error) {
	chart, err := newChart(origin, files)
	if err != nil {
		return nil, err
	}
	filesBySubchart := map[string]map[string][]byte{}
	for name, data := range files {
		if parts := strings.SplitN(name, "/", 3); len(parts) == 3 && parts[0] == chartsDirectory {
			if filesBySubchart[parts[1]] == nil {
				filesBySubchart[parts[1]] = map[string][]byte{}
			}
			filesBySubchart[parts[1]][parts[2]] = data
		}
	}
	for _, name := range slices.Sorted(maps.Keys(filesBySubchart)) {
		subchart, err := newPackagedChart(path.Join(origin, chartsDirectory, name), filesBySubchart[name])
		if err != nil {
			return nil, err
		}
		chart.Subcharts = append(chart.Subcharts, subchart)
	}
	return chart, nil
}

// ReplaceTemplates returns the archive with each template whose content is a key of replacements set to that key's
// value. It returns archive itself if there is no such template.
func ReplaceTemplates(archive []byte, replacements map[string][]byte) ([]byte, error) {
	entries, err := readEntries(archive)
	if err != nil {
		return nil, err
	}
	var output bytes.Buffer
	compressor := gzip.NewWriter(&output)
	writer := tar.NewWriter(compressor)
	isChanged := false
	for _, entry := range entries {
		replacement, isReplaced := replacements[string(entry.data)]
		if isReplaced && strings.Contains(entry.header.Name, "/"+templatesDirectory+"/") {
			entry.data = replacement
			entry.header.Size = int64(len(replacement))
			isChanged = true
		}
		if err := writer.WriteHeader(entry.header); err != nil {
			return nil, err
		}
		if _, err := writer.Write(entry.data); err != nil {
			return nil, err
		}
	}
	if err := errors.Join(writer.Close(), compressor.Close()); err != nil || !isChanged {
		return archive, err
	}
	return output.Bytes(), nil
}
