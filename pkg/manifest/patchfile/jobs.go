package patchfile

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// jobsAnnotation has Content.JobPins as JSON. A file that patches a Job lacks it only if an earlier release wrote it.
const jobsAnnotation = "tiersecret/jobs"

// PinsCurrentSecret reports whether a Job keeps the file's Secret, so that ReplaceInjection cannot update the file.
func (c Content) PinsCurrentSecret() bool {
	isCurrent := func(pin naming.JobPin) bool { return pin.Secret == c.Injection.Secret }
	return slices.ContainsFunc(slices.Collect(maps.Values(c.JobPins)), isCurrent)
}

// formatJobPins returns "" if no program is that of a Job.
func formatJobPins(programs []*program) (string, error) {
	pins, hasJob := naming.JobPins{}, false
	for _, program := range programs {
		hasJob = hasJob || program.workload.IsJob()
		if program.pin.Secret != "" {
			pins[program.workload.Name] = program.pin
		}
	}
	if !hasJob {
		return "", nil
	}
	text, err := json.Marshal(pins)
	return string(text), err
}

// readJobPins returns the recorded pins or, if the file records none, one with current for each Job that it patches.
func readJobPins(documents []*yamledit.Node, current naming.JobPin) (naming.JobPins, error) {
	var pins naming.JobPins
	for _, document := range documents {
		if recorded := document.GetPath("metadata", "annotations", jobsAnnotation); recorded.Exists() {
			err := json.Unmarshal([]byte(recorded.Text()), &pins)
			return pins, err
		}
		if target := document.Get("target"); target.Get("kind").Is("Job") && current.Secret != "" {
			if pins == nil {
				pins = naming.JobPins{}
			}
			pins[strings.ReplaceAll(target.Get("name").Text(), `\`, "")] = current // the name is a quoted pattern
		}
	}
	return pins, nil
}
