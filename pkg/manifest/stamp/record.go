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

// isRecorded reports whether the app's edit has been verified with the same inputs, but for the hash.
// files are the edited files of all apps.
func (p *appPlan) isRecorded(files map[string]File) bool {
	if !p.request.HasConfig() || len(p.edit.Files) == 0 || p.pinsCurrentSecret() {
		return false
	}
	recorded := readRecord(p.edit.Files[0].Before, p.app.Name)
	return recorded != "" && recorded == p.computeInputDigest(files)
}

// writeRecords records each of plans that has been built, and removes the records of the apps without config.
// It updates files too.
func writeRecords(plans []*appPlan, files map[string]File) {
	for _, plan := range plans {
		wasBuilt := len(plan.builds) > 0 && !plan.isVerified
		for index := range plan.edit.Files {
			own := &plan.edit.Files[index]
			if !plan.request.HasConfig() {
				plan.updateRecord(own, "", files)
			} else if index == 0 && wasBuilt && files[own.Path].acceptsRecord() {
				plan.updateRecord(own, plan.computeInputDigest(files), files)
			}
		}
	}
	for _, plan := range plans {
		for index, file := range plan.edit.Files {
			plan.edit.Files[index].After = files[file.Path].After
		}
	}
}

// updateRecord sets the app's record in the entry of files for own, and adds the changed lines to own.
func (p *appPlan) updateRecord(own *File, digest string, files map[string]File) {
	file := files[own.Path]
	if digest == readRecord(file.After, p.app.Name) {
		return
	}
	after := setRecord(file.After, p.app.Name, digest)
	own.Lines = addRecordLines(own.Lines, file.After, after, p.app.Name)
	file.After = after
	files[own.Path] = file
}

// addRecordLines returns lines with the difference between the app's records in before and after.
func addRecordLines(lines []Line, before, after []byte, app string) []Line {
	shift := bytes.Count(after, []byte("\n")) - bytes.Count(before, []byte("\n"))
	var recordLines []Line
	for index, data := range [][]byte{before, after} {
		if start, end := findRecord(data, app); start >= 0 {
			number := 1 + bytes.Count(data[:start], []byte("\n"))
			recordLines = append(recordLines, Line{Number: number, Added: index == 1, Text: string(data[start:end])})
		}
	}
	for _, line := range lines {
		if line.Added {
			line.Number += shift
		}
		recordLines = append(recordLines, line)
	}
	return recordLines
}
