package state

import (
	"cmp"
	"encoding/json/v2"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

// This file converts the earlier formats. Nothing outside it depends on their layout.

// ConvertFormat1Config returns the configuration that a Secret of format 1 records.
// That format has no state Secret, and no groups, pins or per-app settings.
func ConvertFormat1Config(stored *secret.Format1Config) Config {
	config := Config{
		Names:     stored.Names,
		Immutable: stored.Immutable,
		ArgoCD:    ArgoCD{PublishAs: stored.ArgoCD.PublishAs, Namespace: stored.ArgoCD.Namespace},
	}
	for _, identity := range stored.Sources {
		config.Tiers = append(config.Tiers, Tier{Source: source.Identity(identity)})
	}
	return config
}

// ReduceToFormat1 returns the part of c that format 1 records, for comparison with a tenant that is not migrated yet.
func (c Config) ReduceToFormat1() Config {
	reduced := Config{
		Names:     c.Names,
		Immutable: c.Immutable,
		ArgoCD:    ArgoCD{PublishAs: c.ArgoCD.PublishAs, Namespace: c.ArgoCD.Namespace},
	}
	for _, tier := range c.Tiers {
		reduced.Tiers = append(reduced.Tiers, Tier{Source: tier.Source})
	}
	return reduced
}

// format2Header is the annotation of format 2, which has everything but the revisions.
type format2Header struct {
	Config        Config          `json:"config"`
	FormerSchemes []naming.Scheme `json:"formerNames"`
	FormerApps    []string        `json:"formerApps"`
	Holds         struct {
		Sources []struct {
			Source           source.Identity `json:"source"`
			RejectedVersions []string        `json:"rejectedVersions"`
			Version          string          `json:"version"`
		} `json:"sources"`
		Apps struct {
			Apps    AppList         `json:"apps"`
			Sources format2Versions `json:"sources"`
		} `json:"apps"`
	} `json:"holds"`
	Progress struct {
		SharedVersions format2Versions `json:"sharedVersions"`
		Apps           []string        `json:"apps"`
		FailingApps    []string        `json:"failingApps"`
		BaseRevision   int             `json:"baseRevision"`
	} `json:"progress"`
}

type format2Revision struct {
	Number       int             `json:"number"`
	Time         time.Time       `json:"time"`
	Cause        Cause           `json:"cause"`
	Sources      format2Versions `json:"sources"`
	Apps         Injections      `json:"apps"`
	Formats      naming.Formats  `json:"formats"`
	RollbackFrom int             `json:"rollbackFrom"`
	RollbackTo   int             `json:"rollbackTo"`
	Deliveries   []string        `json:"deliveries"`
	Branch       string          `json:"branch"`
	Pending      bool            `json:"pending"`
}

type format2Versions []struct {
	Source source.Identity `json:"source"`
	// Version is a digest for a file.
	Version       string `json:"version"`
	HasCommonKeys bool   `json:"hasCommonKeys"`
}

func convertFormat2(object *corev1.Secret) (State, error) {
	var header format2Header
	if err := json.Unmarshal([]byte(object.Annotations[headerAnnotation]), &header); err != nil {
		return State{}, err
	}
	s := State{Config: header.Config, FormerSchemes: header.FormerSchemes, FormerApps: header.FormerApps}
	for index, tier := range s.Config.Tiers {
		s.Config.Tiers[index].Rotates = tier.Map != nil
	}
	var revisions []format2Revision
	err := json.Unmarshal(object.Data["revisions.json"], &revisions)
	for _, revision := range revisions {
		s.Revisions = append(s.Revisions, revision.convert(s.Revisions.GetLatest().Number, s.Config))
	}
	s.Holds, s.Progress = header.convertHolds(s.Revisions), header.convertProgress(s.Revisions)
	return s, err
}

// convert records no Changes, which a rollback then derives from the values. Every mapped key counts as rotating.
func (r format2Revision) convert(parent int, config Config) Revision {
	revision := Revision{
		Number: r.Number, Parent: parent, Time: r.Time, Cause: r.Cause, Sources: r.Sources.convert(), IsPinned: true,
		Apps: r.Apps, Formats: r.Formats, RollbackTo: r.RollbackTo, Deliveries: r.Deliveries, Pending: r.Pending,
	}
	for _, version := range r.Sources {
		if version.HasCommonKeys {
			revision.SourcesWithCommonKeys = append(revision.SourcesWithCommonKeys, version.Source.URL)
		}
	}
	if r.Branch != "" {
		revision.Branches = []string{r.Branch}
	}
	if r.RollbackFrom > 0 {
		for number := max(r.RollbackTo+1, r.RollbackFrom-MaxRevisions); r.RollbackTo > 0 && number < r.RollbackFrom; number++ {
			revision.Reverts = append(revision.Reverts, number)
		}
		revision.Reverts = append(revision.Reverts, r.RollbackFrom)
	}
	revision.RotatingKeys = config.listMappedKeys(revision)
	return revision
}

// listMappedKeys returns the destinations of the maps of the revision's sources, highest tier first.
func (c Config) listMappedKeys(revision Revision) ByApp[RotatingKey] {
	keysByApp := map[string][]RotatingKey{}
	for _, tier := range slices.Backward(c.Tiers) {
		version, wasRead := revision.Sources.Find(source.Version{Source: tier.Source})
		for _, destination := range slices.Sorted(maps.Keys(tier.Map)) {
			key := RotatingKey{
				Key:     document.NewKey(destination),
				Source:  version.GetName(),
				Mapping: tier.Map[destination],
			}
			for app := range revision.Apps {
				isReceived := wasRead && (tier.Group == nil || slices.Contains(tier.Group, app))
				if isReceived && !slices.Contains(keysByApp[app], key) {
					keysByApp[app] = append(keysByApp[app], key)
				}
			}
		}
	}
	return GroupByApp(keysByApp)
}

func (v format2Versions) convert() source.Versions {
	var versions source.Versions
	for _, stored := range v {
		versions = append(versions, ConvertVersionLabel(stored.Source, stored.Version))
	}
	return versions
}

// ConvertVersionLabel returns the version that format 2, or the annotation of an app's Secret, records as one text.
func ConvertVersionLabel(identity source.Identity, label string) source.Version {
	switch {
	case identity.URL != source.LocalURL:
		return source.Version{Source: identity, ID: label}
	case label != source.LocalURL:
		return source.Version{Source: identity, Digest: label}
	default:
		return source.Version{Source: identity}
	}
}

// convertHolds returns holds with a Scope, because format 2 held source versions and whole apps, and not keys.
func (h format2Header) convertHolds(revisions Revisions) Holds {
	origin, _ := revisions.FindLast(func(revision Revision) bool { return revision.Cause != CauseUpdate })
	cause := cmp.Or(origin.Cause, CauseRollback)
	var holds Holds
	for _, stored := range h.Holds.Sources {
		hold := Hold{Cause: cause, Scope: &HoldScope{}}
		hold.EarlierVersions = source.Versions{ConvertVersionLabel(stored.Source, stored.Version)}
		for _, version := range stored.RejectedVersions {
			hold.Versions = append(hold.Versions, ConvertVersionLabel(stored.Source, version))
		}
		holds = append(holds, hold)
	}
	if apps := h.Holds.Apps; len(apps.Apps) > 0 {
		holds = append(holds, Hold{Cause: cause, Scope: &HoldScope{Apps: apps.Apps, Sources: apps.Sources.convert()}})
	}
	return holds
}

func (h format2Header) convertProgress(revisions Revisions) Progress {
	stored := h.Progress
	progress := Progress{SharedVersions: stored.SharedVersions.convert()}
	// Format 2 recorded the version that a hold read instead. The tenant now reads the rejected one, with its keys
	// held.
	for index, version := range progress.SharedVersions {
		for _, hold := range h.Holds.Sources {
			if hold.Source == version.Source && len(hold.RejectedVersions) > 0 {
				progress.SharedVersions[index].ID = hold.RejectedVersions[len(hold.RejectedVersions)-1]
			}
		}
	}
	numbersByApp := map[string][]int{}
	for _, revision := range revisions {
		isUnverified := stored.BaseRevision > 0 && revision.Number > stored.BaseRevision
		for _, app := range stored.Apps {
			if isUnverified || revision.Number == revisions.GetLatest().Number {
				numbersByApp[app] = append(numbersByApp[app], revision.Number)
			}
		}
	}
	verification := Verification{Revisions: GroupByApp(numbersByApp), UnhealthyApps: stored.FailingApps}
	if h.Config.UsesWaves { // format 2 does not record whether a wave made the change
		progress.Shared = verification
	} else {
		progress.Own = verification
	}
	return progress
}
