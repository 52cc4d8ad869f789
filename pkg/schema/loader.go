package schema

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

// The limits of a schema, with the files that it refers to.
const (
	MaxFileBytes = 1 << 20
	maxFileCount = 200
)

// ReadFunc returns the UTF-8 text of a file. It decides which paths may be read, and applies MaxFileBytes.
type ReadFunc func(path string) ([]byte, error)

var (
	lineBreakPattern = regexp.MustCompile(`\n\s*(- )?`)
	// groupLinePattern matches a line of the library's message that only introduces its causes.
	groupLinePattern = regexp.MustCompile(`(?m)^.*(Of'|validation) failed\n`)
)

// loader implements jsonschema.URLLoader for files.
type loader struct {
	read      ReadFunc
	fileCount int
	// directory contains the root file, and directoryURL is its absolute form with a final slash.
	directory, directoryURL string
	// idPrefix is the directory of the root's $id. A reference below it is a file below directory.
	idPrefix string
}

func newLoader(read ReadFunc) *loader { return &loader{read: read} }

func (l *loader) loadRoot(path string) (rootURL string, content any, err error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", nil, err
	}
	rootURL = (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/")}).String()
	l.directory, l.directoryURL = filepath.Dir(path), cutFileName(rootURL)
	if content, err = l.Load(rootURL); err != nil {
		return "", nil, l.describeError(path, err)
	}
	keywords, _ := content.(map[string]any)
	if id, _ := keywords["$id"].(string); strings.HasPrefix(id, "http") {
		l.idPrefix = cutFileName(id)
	}
	return rootURL, content, nil
}

func cutFileName(address string) string { return address[:strings.LastIndexByte(address, '/')+1] }

// Load implements jsonschema.URLLoader.
func (l *loader) Load(address string) (any, error) {
	if rest, isBelowID := strings.CutPrefix(address, l.idPrefix); isBelowID && l.idPrefix != "" {
		address = l.directoryURL + rest
	}
	if !strings.HasPrefix(address, "file:///") {
		return nil, usererror.New("it is not a file in the repository").
			Hint("nothing is read from the network: copy that schema into the repository, and refer to it by its path")
	}
	l.fileCount++
	if l.fileCount > maxFileCount {
		return nil, fmt.Errorf("the schema has more than %d files", maxFileCount)
	}
	path, err := jsonschema.FileLoader{}.ToFile(address)
	if err != nil {
		return nil, err
	}
	text, err := l.read(path)
	if err != nil {
		return nil, err
	}
	return decodeFile(path, text)
}

// shortenURLs writes each file in text as the config does.
func (l *loader) shortenURLs(text string) string {
	prefix := filepath.ToSlash(l.directory) + "/"
	return strings.ReplaceAll(text, l.directoryURL, strings.TrimPrefix(prefix, "./"))
}

// describeError may quote the library, because an error of compilation contains only the schema's text.
func (l *loader) describeError(path string, err error) error {
	message := err.Error()
	if failure, isLoadError := errors.AsType[*jsonschema.LoadURLError](err); isLoadError {
		err = failure.Err
		message = fmt.Sprintf("cannot load %s: %v", failure.URL, err)
	}
	if invalid, isInvalid := errors.AsType[*jsonschema.SchemaValidationError](err); isInvalid {
		_, causes, _ := strings.Cut(invalid.Err.Error(), "\n")
		causes = strings.TrimLeft(groupLinePattern.ReplaceAllString(causes, ""), " -")
		message = fmt.Sprintf("%s is not a valid schema: %s", strings.TrimSuffix(invalid.URL, "#"), causes)
	}
	message = lineBreakPattern.ReplaceAllString(message, "; ")
	hint := usererror.GetHint(err)
	if hint == "" {
		hint = "correct the file, or schema in the config"
	}
	return usererror.New("schema %s: %.1000s", path, l.shortenURLs(message)).Hint("%s", hint)
}
