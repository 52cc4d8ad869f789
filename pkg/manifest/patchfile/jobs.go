package patchfile

import (
	"encoding/json"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// jobsAnnotation has the pins as JSON. A file that patches a Job lacks it only if an earlier release wrote it.
const jobsAnnotation = "tiersecret/jobs"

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

func (c *Content) addJobs(document *yamledit.Node) error {
	if target := document.Get("target"); target.Get("kind").Is("Job") {
		name := strings.ReplaceAll(target.Get("name").Text(), `\`, "") // it is a quoted pattern
		c.patchedJobs = append(c.patchedJobs, name)
	}
	if recorded := document.GetPath("metadata", "annotations", jobsAnnotation); recorded.Exists() {
		return json.Unmarshal([]byte(recorded.Text()), &c.jobPins)
	}
	return nil
}

// ListJobPins returns the recorded pins. If the file records none, each Job that it edits has the file's Secret.
func (c Content) ListJobPins(spec naming.InjectionSpec) naming.JobPins {
	if c.jobPins != nil {
		return c.jobPins
	}
	pins := naming.JobPins{}
	for _, name := range c.patchedJobs {
		pins[name] = naming.JobPin{Secret: c.FindInjection(spec).Secret, Projection: spec.Projection}
	}
	return pins
}
