package render

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

// maxStderrLength is the maximum number of bytes of a program's error that are reported.
const maxStderrLength = 1000

// program is an invocation of kustomize, kubectl or helm in one directory.
type program struct {
	name, dir string
	stdin     string
}

// build runs the program and parses its standard output.
func (p program) build(ctx context.Context, args ...string) (Manifests, error) {
	output, err := p.run(ctx, args...)
	if err != nil {
		return Manifests{}, err
	}
	documents, err := parseDocuments(
		yamledit.Origin{Name: fmt.Sprintf("%s (output of %s)", p.dir, p.name), Line: 1},
		output,
		&yamledit.MemoryBudget{},
	)
	var manifests Manifests
	manifests.add(documents)
	return manifests, err
}

func (p program) run(ctx context.Context, args ...string) ([]byte, error) {
	var stdout, stderr cappedBuffer
	command := exec.CommandContext(ctx, p.name, args...)
	command.Dir = p.dir
	command.Stdin = strings.NewReader(p.stdin)
	command.Stdout = &stdout
	command.Stderr = &stderr
	command.WaitDelay = time.Second // a git child process of kustomize can keep the pipes open
	switch err := command.Run(); {
	case errors.Is(err, exec.ErrNotFound):
		return nil, usererror.New("%s needs %s, which is not on the PATH", p.dir, p.name).Hint("install %s", p.name)
	case ctx.Err() != nil:
		return nil, fmt.Errorf("%s: %s was interrupted: %w", p.dir, p.name, ctx.Err())
	case stdout.isFull:
		return nil, newSizeError(p.dir)
	case err != nil:
		return nil, usererror.New("%s: %s %s failed (%w): %s", p.dir, p.name, args[0], err, sanitizeStderr(string(stderr.data))).
			Hint("run %s in that directory to see its full message", p.name)
	}
	return stdout.data, nil
}

// sanitizeStderr removes the parts of a program's error that can contain values: text in backquotes, and object dumps.
func sanitizeStderr(stderr string) string {
	if _, after, found := strings.Cut(stderr, "Error: "); found { // skip warnings
		stderr = after
	}
	if first, last := strings.Index(stderr, "`"), strings.LastIndex(stderr, "`"); first < last {
		stderr = stderr[:first] + "..." + stderr[last+1:]
	}
	end := min(len(stderr), maxStderrLength)
	for _, opening := range []string{"\n\n", "{", "map[", "`", "apiVersion:", "[patch", "patch: ", "patch="} {
		if at := strings.Index(stderr, opening); at >= 0 {
			end = min(end, at)
		}
	}
	return strings.Join(strings.Fields(strings.ToValidUTF8(stderr[:end], "")), " ")
}

// cappedBuffer rejects writes beyond MaxSize, which closes the pipe and terminates the program.
type cappedBuffer struct {
	data   []byte
	isFull bool
}

func (b *cappedBuffer) Write(data []byte) (int, error) {
	b.isFull = len(b.data)+len(data) > MaxSize
	if b.isFull {
		return 0, bytes.ErrTooLarge
	}
	b.data = append(b.data, data...)
	return len(data), nil
}
