package resolve

import (
	"maps"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// restoreJobSecrets adds a live value for each missing Secret that only a Job refers to. A rebuilt cluster creates that
// Job again, and its pod could not start. A Job can be older than all retained versions of the sources, so a value that
// is not found does not prevent the restore of the others.
func restoreJobSecrets(p *pass, injections map[string][]naming.Injection) error {
	missing, hashes := listMissingJobSecrets(p, injections), map[string][]string{}
	if len(missing) == 0 {
		return nil
	}
	for app, secrets := range missing {
		for _, secret := range secrets {
			hashes[app] = append(hashes[app], secret.Hash)
		}
	}
	unknown := filterHashes(hashes, func(hash string) bool { return !hasSearchResult(p, hash) })
	if _, err := searchVersions(p.values, unknown); err != nil || p.snapshot.IsIncomplete() {
		return err
	}
	for _, app := range slices.Sorted(maps.Keys(missing)) {
		for _, secret := range missing[app] {
			if value, isFound := p.values.found[secret.Hash]; isFound {
				p.result.LiveValues = append(p.result.LiveValues, LiveValue{app, secret.Secret, value})
				continue
			}
			p.warn(`a Job of %s cannot start without the Secret %s, whose value no retained source version produces; `+
				`annotate the Job with tiersecret/rerun: "true" and run the pipeline, or remove the Job`, app, secret.Secret)
		}
	}
	return nil
}

// listMissingJobSecrets returns, by app, the immutable Secrets of Jobs that neither exist nor are among injections.
// Their hashes are abbreviated, because a Job has no hash annotation.
func listMissingJobSecrets(p *pass, injections map[string][]naming.Injection) map[string][]naming.Injection {
	missing := map[string][]naming.Injection{}
	for _, app := range p.listSelectedApps() {
		for _, name := range listJobSecrets(p, app) {
			hash, isImmutable := naming.ParseHashSuffix(name)
			isInjected := slices.ContainsFunc(injections[app], func(other naming.Injection) bool {
				return other.Secret == name
			})
			if isImmutable && !isInjected && p.snapshot.Secrets.Get(name) == nil {
				missing[app] = append(missing[app], naming.Injection{Secret: name, Hash: hash})
			}
		}
	}
	return missing
}

// listJobSecrets returns the sorted names of the Secrets that the app's Jobs have in any delivery.
func listJobSecrets(p *pass, app string) []string {
	var names []string
	for _, delivery := range p.snapshot.GetDeliveries() {
		names = append(names, delivery.JobSecrets[app]...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
