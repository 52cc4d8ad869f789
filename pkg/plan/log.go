package plan

import (
	"slices"
	"sync"
)

// Kind is the type of a change.
type Kind string

// The kinds of change.
const (
	KindNamespace Kind = "namespace"
	KindSecret    Kind = "secret"
	KindState     Kind = "state"
	KindDeletion  Kind = "deletion"
	KindEdit      Kind = "edit"
	KindCommit    Kind = "commit"
	KindEntry     Kind = "entry"
	KindRefresh   Kind = "refresh"
	KindWarning   Kind = "warning"
)

// ChangeID identifies a change within a tenant's plan. Name is a Secret's name for KindSecret and KindDeletion,
// an app for KindEdit, KindEntry and KindRefresh, a commit's ID for KindCommit, and otherwise empty.
type ChangeID struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name,omitempty"`
}

// Outcome is the result of attempting a change.
type Outcome string

// The outcomes. OutcomePlanned means that the change was not attempted or was a dry run,
// and OutcomeUnknown that a write got no response.
const (
	OutcomePlanned Outcome = "planned"
	OutcomeDone    Outcome = "done"
	OutcomeFailed  Outcome = "failed"
	OutcomeUnknown Outcome = "unknown"
	OutcomeKept    Outcome = "kept"
)

// Event records what happened to one change.
type Event struct {
	Change  ChangeID
	Outcome Outcome
	// Detail is the reason for OutcomeKept, the text of a KindWarning, or the review branch of a KindCommit.
	Detail string
	// Applications and ManualSync describe a KindRefresh as it was found when it was applied.
	// A KindWarning with Applications says that their refresh was deferred, and holds only until a later one is done.
	Applications []string
	ManualSync   bool
	// Pushed reports that a KindCommit reached the remote.
	Pushed bool
}

// Log is the append-only result of applying a plan. It is safe for concurrent use, and the zero value is empty.
type Log struct {
	mutex  sync.Mutex
	events []Event
}

// Append adds an event.
func (l *Log) Append(event Event) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.events = append(l.events, event)
}

// Record adds an event that has only an outcome.
func (l *Log) Record(change ChangeID, outcome Outcome) {
	l.Append(Event{Change: change, Outcome: outcome})
}

// Warn adds a warning.
func (l *Log) Warn(text string) { l.Append(Event{Change: ChangeID{Kind: KindWarning}, Detail: text}) }

// ListEvents returns the events in the order in which they were added.
func (l *Log) ListEvents() []Event {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.Clone(l.events)
}
