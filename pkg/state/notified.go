package state

import (
	"maps"
	"strings"
)

// Notified has, for each topic, the mark of the last notification about a tenant. It keeps replicas and later runs from
// repeating one. A mark is a result of FormatRevisionMark, or a digest of a condition.
type Notified map[string]string

const revisionMarkPrefix = "revision "

// FormatRevisionMark returns the mark of a notification about a revision. Such marks sort by time, because the numbers
// of revisions start again after a state is lost.
func FormatRevisionMark(revision Revision) string {
	return revisionMarkPrefix + revision.Time.UTC().Format("2006-01-02T15:04:05.000Z")
}

// Covers reports whether the topic has the mark, or that of a later revision.
func (n Notified) Covers(topic, mark string) bool {
	return n[topic] == mark || strings.HasPrefix(mark, revisionMarkPrefix) && n[topic] > mark
}

// Merge returns a copy of n with the marks of update that it does not cover. An empty mark removes its topic.
func (n Notified) Merge(update Notified) Notified {
	merged := Notified{}
	maps.Copy(merged, n)
	for topic, mark := range update {
		if mark == "" {
			delete(merged, topic)
		} else if !n.Covers(topic, mark) {
			merged[topic] = mark
		}
	}
	return merged
}
