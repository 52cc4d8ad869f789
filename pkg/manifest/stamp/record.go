package stamp

import (
	"bytes"
	"path/filepath"
	"slices"
)

// A record is a comment in the first file of an app's injection, with the digest of the inputs with which the
// injection was verified. It is in the repository, so that a fresh clone and a run without a cluster have it too.

const (
	recordPrefix = "# tiersecret verified "
	utf8BOM      = "\ufeff"
)

func formatRecordPrefix(app string) string { return recordPrefix + app + " with the inputs " }

// findRecord returns the offsets of the app's record in data, without its line ending. start is -1 if there is none.
func findRecord(data []byte, app string) (start, end int) {
	start = len(data) - len(bytes.TrimPrefix(data, []byte(utf8BOM)))
	for line := range bytes.Lines(data[start:]) {
		if bytes.HasPrefix(line, []byte(formatRecordPrefix(app))) {
			return start, start + len(bytes.TrimRight(line, "\r\n"))
		}
		start += len(line)
	}
	return -1, -1
}

// readRecord returns the digest in the app's record, or "".
func readRecord(data []byte, app string) string {
	start, end := findRecord(data, app)
	if start < 0 {
		return ""
	}
	return string(data[start+len(formatRecordPrefix(app)) : end])
}

// setRecord returns data with digest in the app's record, or without the record if digest is empty. A new record is the
// first line, where it cannot become part of a block scalar.
func setRecord(data []byte, app, digest string) []byte {
	record := []byte(formatRecordPrefix(app) + digest)
	start, end := findRecord(data, app)
	switch {
	case start >= 0 && digest == "":
		rest := bytes.TrimPrefix(bytes.TrimPrefix(data[end:], []byte("\r")), []byte("\n"))
		return append(append([]byte{}, data[:start]...), rest...) // nil would delete an emptied file
	case start >= 0:
		return slices.Concat(data[:start], record, data[end:])
	case digest == "":
		return data
	}
	text := bytes.TrimPrefix(data, []byte(utf8BOM))
	lineEnding := "\n"
	if firstLine, _, _ := bytes.Cut(text, []byte("\n")); bytes.HasSuffix(firstLine, []byte("\r")) {
		lineEnding = "\r\n"
	}
	return slices.Concat(data[:len(data)-len(text)], record, []byte(lineEnding), text)
}

// acceptsRecord is false for JSON, which has no comments, and for a file that is not UTF-8 with LF or CRLF.
func (f File) acceptsRecord() bool {
	text := bytes.TrimSpace(bytes.TrimPrefix(f.After, []byte(utf8BOM)))
	isJSON := filepath.Ext(f.Path) == ".json" || bytes.HasPrefix(text, []byte("{"))
	return !isJSON && bytes.IndexByte(text, 0) < 0 && bytes.IndexByte(text, '\n') >= 0
}
