package config

import (
	"bytes"
	"crypto/sha256"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/suggest"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

const maxWaves = 100

// RolloutEntry is the rollout section of the config file.
type RolloutEntry struct {
	Waves    []WaveEntry `yaml:"waves"`
	BakeTime string      `yaml:"bakeTime"`
	Timeout  string      `yaml:"timeout"`
	// Checks is decoded into a list of HealthCheckEntry later, so that an invalid one does not stop a rollback.
	Checks yaml.Node `yaml:"checks"`
}

// WaveEntry has either the tenants of a wave, or the percentage of the fleet that has been reached at its end.
type WaveEntry struct {
	Tenants []string `yaml:"tenants"`
	Percent *int     `yaml:"percent"`
}

// Wave is a tenant's position in the waves.
type Wave struct {
	// Number counts from 1 to Count.
	Number, Count int
}

// hasWaves is also true for a rollout section with neither waves nor checks, which makes the whole fleet one wave.
func (f *File) hasWaves() bool {
	return f.Rollout != nil && (len(f.Rollout.Waves) > 0 || f.Rollout.Checks.IsZero())
}

// assignWaves returns the Wave of each of tenants, which are the whole fleet, or nil if the file has no waves.
func (f *File) assignWaves(tenants []string) (map[string]*Wave, error) {
	if !f.hasWaves() {
		return nil, nil
	}
	if len(tenants) == 0 {
		return nil, usererror.New("%s has a rollout section and no tenants", f.path).
			Hint("set tenants or tenantFolders")
	}
	waves := f.Rollout.Waves
	if len(waves) == 0 {
		waves = []WaveEntry{{Percent: new(100)}}
	}
	if err := validateWaves(waves, tenants); err != nil {
		return nil, usererror.New("%s: %w", f.path, err)
	}
	isNamed := map[string]bool{}
	for _, wave := range waves {
		for _, tenant := range wave.Tenants {
			isNamed[tenant] = true
		}
	}
	remaining := sortByDigest(
		slices.DeleteFunc(slices.Clone(tenants), func(tenant string) bool { return isNamed[tenant] }),
	)
	assigned := make(map[string]*Wave, len(tenants))
	for index, wave := range waves {
		members := wave.Tenants
		if wave.Percent != nil {
			count := min(max((len(tenants)**wave.Percent+99)/100-len(assigned), 0), len(remaining))
			members, remaining = remaining[:count], remaining[count:]
		}
		position := &Wave{Number: index + 1, Count: len(waves)}
		for _, tenant := range members {
			assigned[tenant] = position
		}
	}
	return assigned, nil
}

// sortByDigest gives an order that is unrelated to the names, and in which a new tenant does not reorder the others.
func sortByDigest(tenants []string) []string {
	digests := make(map[string][]byte, len(tenants))
	for _, tenant := range tenants {
		digest := sha256.Sum256([]byte("wave/" + tenant))
		digests[tenant] = digest[:]
	}
	slices.SortFunc(tenants, func(a, b string) int { return bytes.Compare(digests[a], digests[b]) })
	return tenants
}

// validateWaves requires tenants to be sorted.
func validateWaves(waves []WaveEntry, tenants []string) error {
	if len(waves) > maxWaves {
		return usererror.New("rollout.waves has %d waves, and the limit is %d", len(waves), maxWaves).
			Hint("merge some of them")
	}
	previousPercent, waveOf := 0, map[string]int{}
	for index, wave := range waves {
		switch {
		case (len(wave.Tenants) > 0) == (wave.Percent != nil):
			return usererror.New("wave %d must have either tenants or percent", index+1).
				Hint("write {tenants: [NAME]} or {percent: 25}")
		case wave.Percent != nil && (*wave.Percent <= previousPercent || *wave.Percent > 100):
			return usererror.New("wave %d has percent %d, and must have more than %d and at most 100", index+1, *wave.Percent, previousPercent).
				Hint("percentages are cumulative, as in 25, 50, 100")
		case wave.Percent != nil:
			previousPercent = *wave.Percent
		}
		for _, tenant := range wave.Tenants {
			if _, isListed := slices.BinarySearch(tenants, tenant); !isListed {
				return usererror.New("wave %d names %q, which is not a tenant", index+1, tenant).
					Hint("%s", suggest.FormatNearest(tenant, tenants))
			}
			if waveOf[tenant] > 0 {
				return usererror.New("waves %d and %d both name %q", waveOf[tenant], index+1, tenant).
					Hint("name each tenant once")
			}
			waveOf[tenant] = index + 1
		}
	}
	if last := waves[len(waves)-1]; last.Percent == nil || *last.Percent != 100 {
		return usererror.New("rollout.waves does not end at 100%%, so a new tenant would be in no wave").
			Hint("add {percent: 100} as the last wave")
	}
	return nil
}
