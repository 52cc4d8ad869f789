// Package wording formats parts of messages.
package wording

import (
	"fmt"
	"strings"
)

// maxListedCount is how many names FormatList spells out.
const maxListedCount = 5

// FormatList joins the first few names, and counts the rest.
func FormatList(names []string) string {
	if len(names) <= maxListedCount {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s, %d more", strings.Join(names[:maxListedCount], ", "), len(names)-maxListedCount)
}
