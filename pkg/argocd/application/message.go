package application

import (
	"regexp"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
)

const maxMessageLength = 400

// sanitizeMessage returns one line of limited length, without the credentials of URLs and without any word of a value.
// Argo CD never reads a value, but it repeats the messages of admission webhooks and of hooks, which can.
func sanitizeMessage(message string, values []payload.Payload) string {
	message = strings.Join(strings.Fields(message), " ")
	message = regexp.MustCompile(`://\S*@`).ReplaceAllString(message, "://")
	message = regexp.MustCompile(`rpc error: code = \w+ desc = `).ReplaceAllString(message, "")
	message = regexp.MustCompile(`[\pL\pN_+=-]{6,}`).ReplaceAllStringFunc(message, func(word string) string {
		for _, value := range values {
			if value.Contains(word) {
				return "[redacted]"
			}
		}
		return word
	})
	if runes := []rune(message); len(runes) > maxMessageLength { // the cause is at the end of a chain of wrapped errors
		message = "..." + string(runes[len(runes)-maxMessageLength:])
	}
	return message
}
