package resolve

import (
	"cmp"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// resolveRotations keeps each app's current value, except at the keys that a rotating source has renewed.
// isPostponed selects the sources whose rotation the tenant does not get yet.
func resolveRotations(p *pass, isPostponed func(snapshot.Tier) bool) error {
	tiers, err := selectTiers(p)
	if err = cmp.Or(err, holdReverts(p)); err != nil || p.snapshot.IsIncomplete() {
		return err
	}
	latest, result := p.getLatest(), &p.result
	apps := slices.DeleteFunc(p.listSelectedApps(), func(app string) bool { return !latest.HasApp(app) })
	rotatingApps := slices.DeleteFunc(
		slices.Clone(apps),
		func(app string) bool { return len(latest.RotatingKeys.List(app)) == 0 },
	)
	next := newAssignment()
	next.values, err = p.values.keepValues(latest, apps, result.Config)
	if err = cmp.Or(err, p.values.requireRevisions(rotatingApps, latest)); err != nil || p.snapshot.IsIncomplete() {
		return err
	}
	renewable := slices.DeleteFunc(slices.Clone(tiers), isPostponed)
	for _, app := range rotatingApps {
		next.rotating[app] = latest.RotatingKeys.List(app)
		next.values[app] = renewRotatingKeys(
			p, app, p.values.get(latest.Apps[app].Hash), next.rotating[app], renewable,
		).Value
	}
	result.Tiers, result.Values = tiers, next.values
	result.Revision = state.Revision{
		Parent:                latest.Number,
		Cause:                 state.CauseRotation,
		Sources:               renewVersions(latest.Sources, renewable),
		SourcesWithCommonKeys: latest.SourcesWithCommonKeys,
		IsPinned:              latest.IsPinned || isPinned(tiers),
		Formats:               latest.Formats,
		Changes:               describeChanges(p, next, func(string, document.Key) string { return "" }),
		RotatingKeys:          latest.RotatingKeys,
	}
	if p.operation.Kind == operation.Heal {
		return selectCrashingApps(p)
	}
	return nil
}

// renewVersions returns versions with those of the rotating tiers replaced.
func renewVersions(versions source.Versions, tiers snapshot.Tiers) source.Versions {
	versions = slices.Clone(versions)
	for index, version := range versions {
		for _, tier := range tiers {
			if tier.Config.Rotates && tier.Exists() && tier.Version.HasSameSource(version) {
				versions[index] = tier.Version
			}
		}
	}
	return versions
}

// renewRotatingKeys returns the app's value with the content that each key's source has in tiers. A key stays as it is
// if its source is no longer read with the same mapping, is invalid, or has a content that a hold rejects.
func renewRotatingKeys(
	p *pass,
	app string,
	value document.KeyedValue,
	keys []state.RotatingKey,
	tiers snapshot.Tiers,
) document.KeyedValue {
	for _, tier := range tiers {
		isReceived := tier.Config.Apps == nil || slices.Contains(tier.Config.Apps, app)
		_, isRecorded := p.snapshot.State.Config.FindTier(tier.Version.Source)
		if !tier.Config.Rotates || !tier.Exists() || !isReceived || !isRecorded && p.snapshot.State.IsValid {
			continue
		}
		ownKeys := slices.DeleteFunc(slices.Clone(keys), func(rotating state.RotatingKey) bool {
			return rotating.Source != tier.Version.GetName() || rotating.Mapping != findMapping(tier, app, rotating.Key)
		})
		if len(ownKeys) == 0 {
			continue
		}
		offered := indexTier(tier, app)
		renewed := slices.DeleteFunc(offered.ListKeys(), func(key document.Key) bool {
			_, isOwn := state.FindRotatingKey(ownKeys, key)
			isAbsent := value.IsEqualAt(document.KeyedValue{}, key)
			return !isOwn || isAbsent || value.IsEqualAt(offered, key) || isRejected(p.result.Holds, app, key, offered)
		})
		value = p.values.replace(value, renewed, offered)
	}
	return value
}

// indexTier returns the keys that the tier alone gives the app.
func indexTier(tier snapshot.Tier, app string) document.KeyedValue {
	if tier.Document != nil {
		return tier.Document.IndexKeys(app)
	}
	return tier.ToFile().IndexKeys(app)
}

func isRejected(holds state.Holds, app string, key document.Key, value document.KeyedValue) bool {
	return slices.ContainsFunc(holds, func(hold state.Hold) bool {
		return slices.ContainsFunc(hold.Keys.List(app), func(held state.HeldKey) bool {
			return key.Covers(held.Key) && hold.Rejects(held, value)
		})
	})
}
