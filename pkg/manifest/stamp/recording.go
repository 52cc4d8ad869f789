package stamp

import "bytes"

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
