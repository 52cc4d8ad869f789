package stamp

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

// Observe returns the observation or the error of each of requests, which are apps of
// one tenant. It never runs a build, and ignores the Secret name and the hash of each spec.
func (p *Planner) Observe(requests []appdir.Request) ([]Observation, []error) {
	observations := make([]Observation, len(requests))
	errs := make([]error, len(requests))
	for i, plan := range p.readApps(requests, func(*appPlan) error { return nil }) {
		observations[i], errs[i] = plan.edit.Observed, plan.err
	}
	return observations, errs
}

// ListOptedOut returns the apps of requests for which Observation.IsOptedOut is true.
// It is faster than Observe, because it parses a plain app only if its files contain the annotation.
func (p *Planner) ListOptedOut(requests []appdir.Request) []string {
	requests = slices.DeleteFunc(slices.Clone(requests), func(request appdir.Request) bool {
		isCandidate, _ := p.optOutCandidates.Get(request.App.Path, func() (bool, error) {
			return mayOptOut(request.App.Path), nil
		})
		return !isCandidate
	})
	if len(requests) == 0 {
		return nil
	}
	observations, _ := p.Observe(requests) // planning reports an app that cannot be read
	var apps []string
	for i, observation := range observations {
		if observation.IsOptedOut {
			apps = append(apps, requests[i].App.Name)
		}
	}
	return apps
}

// mayOptOut returns false only if path has just plain manifests, none of which contains the annotation.
func mayOptOut(path string) bool {
	errFound := errors.New("found")
	return filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || entry.IsDir():
			return err
		case !entry.Type().IsRegular() || appdir.IsKustomizationFile(path):
			return errFound
		case !appdir.HasManifestExtension(path):
			return nil
		}
		if info, err := entry.Info(); err != nil || info.Size() > yamledit.MaxSize {
			return errFound
		}
		data, err := os.ReadFile(path)
		mayBeUTF16 := bytes.IndexByte(data, 0) >= 0
		if mayBeUTF16 || bytes.Contains(data, []byte(workload.InjectAnnotation)) {
			return errFound
		}
		return err
	}) != nil
}

// read locates the app's source, and sets edit.Observed.
func (p *appPlan) read(scans *scanCache) (err error) {
	p.source, err = p.repo.Locate(p.app)
	if err != nil {
		return err
	}
	if p.source.Kind == appdir.KindHelm {
		return p.readValues()
	}
	p.scan, err = scans.getScan(p.source)
	if err != nil {
		return err
	}
	if err := p.readPatch(scans); err != nil {
		return err
	}
	observed := &p.edit.Observed
	observed.Injection = p.patch.injection
	observed.Path = p.patch.file.Path
	observed.JobSecrets = p.patch.content.ListJobPins(p.request.InjectionSpec).ListSecrets()
	if observed.Injection.Secret == "" {
		observed.JobSecrets = append(observed.JobSecrets, p.request.ListJobSecrets(p.scan.inventory)...)
		observed.Injection = p.request.ReadInjection(p.scan.inventory)
		observed.Path = p.app.Path
	}
	for _, w := range p.scan.inventory.Workloads {
		observed.Workloads = append(observed.Workloads, w.Alias)
	}
	observed.HasWorkload = len(observed.Workloads) > 0 || p.scan.incompleteErr != nil
	observed.HasOnlyJobs = p.scan.incompleteErr == nil && observed.HasWorkload &&
		!slices.ContainsFunc(p.scan.inventory.Workloads, func(w workload.Workload) bool { return w.Kind != "Job" })
	observed.IsOptedOut = p.scan.incompleteErr == nil && observed.Injection.Secret == "" &&
		p.request.IsOptedOut(p.scan.inventory)
	return nil
}
