package notify

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestFailuresWithinTheWindowAreOneOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		publisher := NewPublisher(Options{})
		failure, rejection := Notice{Topic: topicError, Mark: topicError}, Notice{Topic: "rejected", Mark: "1"}
		for index, step := range []struct {
			delay    time.Duration
			ending   Notice
			notice   Notice
			expected bool
		}{
			{notice: failure},
			{delay: outageWindow / 2, notice: failure, expected: true},
			{notice: rejection},
			{ending: Notice{Topic: "rejected"}, notice: failure, expected: true},
			{delay: outageWindow / 2, notice: failure}, // a tenant that joins does not extend the window
			{ending: Notice{Topic: topicError}, notice: failure},
			{notice: failure, expected: true},
		} {
			time.Sleep(step.delay)
			publisher.endOutage(step.ending)
			if actual := publisher.joinOutage(step.notice); actual != step.expected {
				t.Errorf("step %d: joinOutage returned %t, expected %t", index, actual, step.expected)
			}
		}
	})
}
