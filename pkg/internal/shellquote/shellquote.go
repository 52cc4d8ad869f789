// Package shellquote quotes user input in the commands that tiersecret suggests.
package shellquote

import "strings"

const safeCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:,=@+"

// Quote returns text as one word for a POSIX shell.
func Quote(text string) string {
	if text != "" && strings.Trim(text, safeCharacters) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
