package state

import (
	"time"
)

// Freeze makes a tenant's edits and shared changes wait. The zero value is no freeze.
type Freeze struct {
	// User is empty if the cluster did not name one.
	User   string    `json:"user,omitempty"`
	Reason string    `json:"reason"`
	Since  time.Time `json:"since"`
	// Until is zero if only unfreeze ends the freeze.
	Until time.Time `json:"until,omitzero"`
}

// IsActive reports whether the freeze exists, and has not expired at now.
func (f Freeze) IsActive(now time.Time) bool {
	return !f.Since.IsZero() && (f.Until.IsZero() || now.Before(f.Until))
}

// EndsAfter reports whether f lasts longer than other.
func (f Freeze) EndsAfter(other Freeze) bool {
	return !other.Until.IsZero() && (f.Until.IsZero() || f.Until.After(other.Until))
}

// Describe says who froze the tenant, for how long and why.
func (f Freeze) Describe() string {
	text := "frozen"
	if f.User != "" {
		text += " by " + f.User
	}
	text += " since " + f.Since.Format(time.RFC3339)
	if !f.Until.IsZero() {
		text += " until " + f.Until.Format(time.RFC3339)
	}
	return text + ": " + f.Reason
}
