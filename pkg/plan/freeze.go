package plan

import (
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/resolve"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// Freeze is a tenant's active freeze as it is reported.
type Freeze struct {
	state.Freeze
	// WaitingApps have a change that the freeze withholds, at WaitingKeys.
	WaitingApps []string `json:"waitingApps,omitempty"`
	WaitingKeys []string `json:"waitingKeys,omitempty"`
}

// HasWaitingChange accepts nil, which stands for no freeze.
func (f *Freeze) HasWaitingChange() bool { return f != nil && len(f.WaitingApps) > 0 }

// describeFreeze returns nil unless freeze is active at now.
func describeFreeze(freeze state.Freeze, now time.Time, waiting resolve.Waiting) *Freeze {
	if !freeze.IsActive(now) {
		return nil
	}
	return &Freeze{Freeze: freeze, WaitingApps: waiting.Apps, WaitingKeys: document.FormatKeys(waiting.Keys)}
}
