// Package canary detects leaks. Tests put Marker into every secret value, then search all output and stored data for
// it.
package canary

import (
	"encoding/base64"
	"fmt"
	"strings"
)

// Marker marks a secret value.
const Marker = "CANARY"

// Find returns the encoding of Marker that text contains, if any.
func Find(text string) (form string, found bool) {
	for _, form := range listEncodings() {
		if strings.Contains(text, form) {
			return form, true
		}
	}
	return "", false
}

// listEncodings returns Marker as plain text, as a hex dump, as fmt prints a byte slice, and in each base64 alignment.
func listEncodings() []string {
	all := []string{Marker, fmt.Sprintf("% x", Marker), strings.Trim(fmt.Sprintf("%d", []byte(Marker)), "[]")}
	for padding := range 3 {
		encoded := base64.StdEncoding.EncodeToString(append(make([]byte, padding), Marker...))
		// A base64 digit holds six bits. Those at either end also depend on the neighbouring bytes.
		first, end := (padding*8+5)/6, (padding+len(Marker))*8/6
		all = append(all, encoded[first:end])
	}
	return all
}
