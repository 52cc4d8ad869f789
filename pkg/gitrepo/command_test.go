package gitrepo

import "testing"

func TestRedactURLsRemovesCredentials(t *testing.T) {
	for text, expected := range map[string]string{
		"unable to access 'https://ci:CANARY@git.example.com/a.git/': 403": "unable to access 'https://git.example.com/a.git/': 403",
		"https://CANARY@git.example.com":                                   "https://git.example.com",
		"https://ci:CAN/A@RY@git.example.com/a":                            "https://git.example.com/a",
		"'https://git.example.com/a?token=CANARY' not found":               "'https://git.example.com/a' not found",
		"git@git.example.com:a.git":                                        "git@git.example.com:a.git",
	} {
		if actual := redactURLs(text); actual != expected {
			t.Errorf("got %q, expected %q", actual, expected)
		}
	}
}
