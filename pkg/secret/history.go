package secret

import (
	"encoding/json/v2"
	"slices"
	"time"
)

const maxHistoryEntries = 5

// HistoryEntry records when a Secret received a hash, or became its app's current Secret again. The time is from the
// clock of the machine that wrote it.
type HistoryEntry struct {
	Hash  string    `json:"hash"`
	Since time.Time `json:"since"`
}

// History is a Secret's most recent entries, newest first.
type History []HistoryEntry

// parseHistory returns nil for invalid JSON. The next write starts a new history.
func parseHistory(text string) History {
	var history History
	if json.Unmarshal([]byte(text), &history) != nil {
		return nil
	}
	return history
}

// GetLatestTime returns the time of the newest entry, or the zero time.
func (h History) GetLatestTime() time.Time {
	if len(h) == 0 {
		return time.Time{}
	}
	return h[0].Since
}

// Contains reports whether any entry has the hash.
func (h History) Contains(hash string) bool {
	return slices.ContainsFunc(h, func(entry HistoryEntry) bool { return entry.Hash == hash })
}

// HadDifferentHashDuring reports whether the history shows only hashes other than hash for the whole interval from
// start to end.
func (h History) HadDifferentHashDuring(hash string, start, end time.Time) bool {
	for _, entry := range h {
		switch {
		case entry.Since.After(end):
		case entry.Hash == hash:
			return false
		case !entry.Since.After(start):
			return true
		}
	}
	return false
}

// prepend returns a copy with a new first entry. Times stay strictly decreasing even if two machines' clocks disagree.
func (h History) prepend(hash string, since time.Time) History {
	extended := slices.Concat(History{{Hash: hash, Since: NextTimestamp(h.GetLatestTime(), since)}}, h)
	return extended[:min(len(extended), maxHistoryEntries)]
}

// NextTimestamp returns now in the stored precision, or the first such time after previous if that is later.
func NextTimestamp(previous, now time.Time) time.Time {
	if now = now.UTC().Truncate(time.Millisecond); now.After(previous) {
		return now
	}
	return previous.Add(time.Millisecond)
}
