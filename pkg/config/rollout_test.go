package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func selectWithRollout(t *testing.T, tenantCount int, section string) ([]Tenant, error) {
	t.Helper()
	names := make([]string, tenantCount)
	for index := range names {
		names[index] = fmt.Sprint("t", index)
	}
	path := filepath.Join(t.TempDir(), DefaultName)
	err := os.WriteFile(
		path, fmt.Appendf(nil, "tenants: [%s]\nrollout: %s\n", strings.Join(names, ", "), section), 0o600,
	)
	if err != nil {
		t.Fatal(err)
	}
	file, err := Load(path)
	if err != nil {
		return nil, err
	}
	return file.Select(Selection{All: true}, Flags{})
}

func TestWavesAreCumulativeAndStable(t *testing.T) {
	const section = "{waves: [{tenants: [t7]}, {percent: 25}, {tenants: [t3]}, {percent: 100}], bakeTime: 0s}"
	tenants, err := selectWithRollout(t, 200, section)
	if err != nil {
		t.Fatal(err)
	}
	sizes, waves := map[int]int{}, map[string]int{}
	for _, tenant := range tenants {
		sizes[tenant.Wave.Number], waves[tenant.Name] = sizes[tenant.Wave.Number]+1, tenant.Wave.Number
	}
	if fmt.Sprint(sizes) != "map[1:1 2:49 3:1 4:149]" || waves["t7"] != 1 || waves["t3"] != 3 {
		t.Errorf("got the wave sizes %v", sizes)
	}
	if first := tenants[0]; first.Wave.Count != 4 || first.Verification.BakeTime != 0 ||
		first.Verification.Timeout != 15*time.Minute {
		t.Errorf("got %+v and %+v", first.Wave, first.Verification)
	}
	tenants, _ = selectWithRollout(t, 201, section)
	movedCount := 0
	for _, tenant := range tenants {
		if wave, existed := waves[tenant.Name]; existed && wave != tenant.Wave.Number {
			movedCount++
		}
	}
	if movedCount > 1 {
		t.Errorf("a new tenant moved %d others to another wave", movedCount)
	}
}

func TestInvalidRolloutIsRejected(t *testing.T) {
	for section, expected := range map[string]string{
		"{waves: [{tenants: [t9]}, {percent: 100}]}":                  `wave 1 names "t9", which is not a tenant`,
		"{waves: [{tenants: [t0]}, {tenants: [t0]}, {percent: 100}]}": "waves 1 and 2 both name",
		"{waves: [{percent: 50}]}":                                    "does not end at 100%",
		"{waves: [{percent: 100}, {tenants: [t0]}]}":                  "does not end at 100%",
		"{waves: [{percent: 50}, {percent: 50}, {percent: 100}]}":     "wave 2 has percent 50",
		"{waves: [{percent: 101}]}":                                   "at most 100",
		"{waves: [{percent: 25%}, {percent: 100}]}":                   "must be an integer",
		"{waves: [{}, {percent: 100}]}":                               "either tenants or percent",
		"{waves: [{tenants: [t0], percent: 100}]}":                    "either tenants or percent",
		"{bakeTime: 300}":                                             `bakeTime is "300"`,
		"{timeout: 0s}":                                               "at least 1s",
		"{waves: [" + strings.Repeat("{percent: 1},", 101) + "]}":     "the limit is 100",
	} {
		if _, err := selectWithRollout(t, 2, section); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%.60s: got %v, expected %q", section, err, expected)
		}
	}
}
