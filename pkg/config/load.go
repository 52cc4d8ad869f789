package config

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

// DefaultName is the config file that is read from the working directory if none is named.
const DefaultName = "tiersecret.yaml"

// MaxBytes is the maximum size of a config file.
const MaxBytes = 2 << 20

// Load reads the config at path. With an empty path it reads the default file, which may be missing.
func Load(path string) (*File, error) {
	input, err := os.Open(cmp.Or(path, DefaultName))
	if path == "" && errors.Is(err, fs.ErrNotExist) {
		if err := validateNoConfigIgnored(); err != nil {
			return nil, err
		}
		return &File{}, nil
	}
	if err != nil {
		return nil, usererror.New("cannot read the config: %w", err).Hint("check --config")
	}
	defer func() { _ = input.Close() }()
	text, err := io.ReadAll(io.LimitReader(input, MaxBytes+1))
	if err != nil {
		return nil, usererror.New("cannot read the config: %w", err).Hint("check --config")
	}
	return Parse(input.Name(), text)
}

// Parse returns the config that a file at path would have with this text.
func Parse(path string, text []byte) (*File, error) {
	file := &File{path: path}
	if err := file.decode(text); err != nil {
		return nil, usererror.New("%s: %w", file.path, err)
	}
	return file, nil
}

func (f *File) decode(text []byte) error {
	const splitHint = "use tenantFolders, or split the fleet over several files"
	if len(text) > MaxBytes {
		return usererror.New("larger than %d bytes", MaxBytes).Hint(splitHint)
	}
	if yamledit.CheckSize(yamledit.Origin{}, text) != nil {
		return usererror.New("more than %d lines and entries", yamledit.MaxEntries).Hint(splitHint)
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var root *yaml.Node
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil
		case errors.Is(err, io.EOF):
			return f.decodeRoot(root)
		case err != nil:
			return withSyntaxHint(err)
		case document.Content[0].Tag == "!!null":
		case root != nil:
			return usererror.New("line %d: a second YAML document", document.Line).Hint("keep all settings in one")
		default:
			root = document.Content[0]
		}
	}
}

func (f *File) decodeRoot(root *yaml.Node) error {
	root, err := new(aliasExpander).expand(root, 0)
	if err != nil {
		return err
	}
	expandShorthands(root)
	if err := make(shapeChecker).checkShape(root, reflect.TypeFor[File](), "the config"); err != nil {
		return err
	}
	if err := root.Decode(f); err != nil {
		return withSyntaxHint(err)
	}
	return validateNotifications(f.Notifications)
}

func withSyntaxHint(err error) error {
	if mismatch, ok := errors.AsType[*yaml.TypeError](err); ok {
		err = errors.New(
			mismatch.Errors[0],
		) // a duplicate key; checkShape has reported the errors that would quote a value
	}
	return usererror.New("%s", strings.TrimPrefix(err.Error(), "yaml: ")).
		Hint("save it as plain UTF-8 YAML, with each key once and no tabs or non-breaking spaces")
}
