package appdir

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// maxTokenLength exceeds the maximum length of a Secret name.
const maxTokenLength = 512

// IndexTokens maps each token that could be a Secret's name to the first file below dir that contains it.
// It matches tokens instead of parsing YAML, so it also covers templates, patches and invalid files.
func IndexTokens(dir string) (map[string]string, error) {
	search := referenceSearch{found: map[string]string{}, visited: map[string]bool{}}
	if err := search.scanDirectory(dir); err != nil {
		return nil, fmt.Errorf("search for Secret references: %w", err)
	}
	return search.found, nil
}

type referenceSearch struct {
	found   map[string]string
	visited map[string]bool // symlinks can form a cycle
}

func (s referenceSearch) scanDirectory(dir string) error {
	resolved, err := resolveAbsolute(dir)
	if err != nil || s.visited[resolved] {
		return err
	}
	s.visited[resolved] = true
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		info, err := os.Stat(path)
		switch {
		case entry.Name() == gitDirectory, errors.Is(err, fs.ErrNotExist): // a dangling symlink has no content
			continue
		case err != nil:
		case info.IsDir():
			err = s.scanDirectory(path)
		case info.Mode().IsRegular():
			err = s.scanFile(path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s referenceSearch) scanFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // read-only file
	reader := bufio.NewReader(NewTextReader(file))
	for token := make([]byte, 0, maxTokenLength); ; {
		char, err := reader.ReadByte()
		if err == nil && isNameChar(char) {
			if len(token) < maxTokenLength {
				token = append(token, char)
			}
			continue
		}
		// A name cannot start or end with these characters, but a sentence or a ${VARIABLE:-default} can.
		if name := bytes.Trim(token, ".-"); len(name) > 0 && s.found[string(name)] == "" {
			s.found[string(name)] = path
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		token = token[:0]
	}
}

func isNameChar(char byte) bool {
	return 'a' <= char && char <= 'z' || '0' <= char && char <= '9' || char == '-' || char == '.'
}
