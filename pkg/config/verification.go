package config

import (
	"cmp"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

// The defaults of the rollout section's durations.
const (
	DefaultRolloutTimeout = 15 * time.Minute
	defaultBakeTime       = time.Minute
	defaultWaveBakeTime   = 5 * time.Minute
)

// Verification says how changes are verified. It is the same for all tenants.
type Verification struct {
	// BakeTime is how long an app must stay healthy, and Timeout how long it may take to become so.
	BakeTime, Timeout time.Duration
	Checks            []HealthCheck
	// ChecksErr is why Checks is empty, if one is invalid. It is not an error of Select, which a rollback needs too.
	ChecksErr error
}

func (f *File) resolveVerification() (Verification, error) {
	entry, bakeTime := cmp.Or(f.Rollout, &RolloutEntry{}), defaultBakeTime
	if f.hasWaves() {
		bakeTime = defaultWaveBakeTime
	}
	bakeTime, bakeErr := parseDuration("rollout.bakeTime", entry.BakeTime, bakeTime, 0)
	timeout, timeoutErr := parseDuration("rollout.timeout", entry.Timeout, DefaultRolloutTimeout, time.Second)
	if err := cmp.Or(bakeErr, timeoutErr); err != nil {
		return Verification{}, usererror.New("%s: %w", f.path, err)
	}
	checks, err := f.resolveHealthChecks(&entry.Checks)
	if err != nil {
		err = usererror.New("%s: rollout.checks: %w", f.path, err)
	}
	return Verification{BakeTime: bakeTime, Timeout: timeout, Checks: checks, ChecksErr: err}, nil
}

func parseDuration(key, text string, defaultValue, minValue time.Duration) (time.Duration, error) {
	if text == "" {
		return defaultValue, nil
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration < minValue {
		return 0, usererror.New("%s is %q, and must be a duration of at least %s", key, text, minValue).
			Hint("write it as 90s or 15m")
	}
	return duration, nil
}
